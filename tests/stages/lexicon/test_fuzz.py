from tests.support.fuzz import fuzz


def test_damaged_token_files_and_lexicons_give_a_result_or_a_clear_error(tmp_path):
    assert min(fuzz("fuzz_inputs", tmp_path, 2000)) > 100
