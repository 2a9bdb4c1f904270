"""Where jobs run and where their answers are kept. Nothing here changes an answer."""
