import pytest

from ambilearn._utils.atomic import write_atomically, write_folder_atomically


@pytest.mark.parametrize("write", [write_atomically, write_folder_atomically])
def test_a_missing_folder_is_named_and_not_the_draft(write, tmp_path):
    with (
        pytest.raises(FileNotFoundError, match=r"Cannot write .*answers: the folder .*absent does"),
        write(tmp_path / "absent" / "answers"),
    ):
        pass
