from reportgen.output.single_files import write_files


def test_a_link_is_written_through_and_stays_a_link(tmp_path):
    link, file = tmp_path / "link.md", tmp_path / "file.md"
    file.touch()
    link.symlink_to(file)
    write_files({link: b"new"})
    assert (link.is_symlink(), file.read_bytes()) == (True, b"new")
