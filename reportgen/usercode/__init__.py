"""The user's own code: its modules, and the files and environment variables that it reads."""

from reportgen.usercode.installed import OUR_LIBRARIES, is_library
from reportgen.usercode.modules import UserCode

__all__ = ["OUR_LIBRARIES", "UserCode", "is_library"]
