import pytest


@pytest.fixture(scope="session")
def encoder_available():
    from composes_web.errors import UserError
    from modeling.encoder import load_encoder

    try:
        load_encoder("Xenova/all-MiniLM-L6-v2").encode(["dog"])
    except UserError as error:
        pytest.skip(str(error))
