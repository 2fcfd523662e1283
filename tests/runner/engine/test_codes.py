import pytest

from trodden_runner.engine.codes import check_seed
from trodden_taskgraph.errors import BadInput

# The keys of RFC 6238's test vectors. The codes below are the ones that it gives for the second period.
KEY = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
SHA256_KEY = f"{KEY}GEZDGNBVGY3TQOJQGEZA"


@pytest.mark.parametrize(
    ("seed", "code"),
    [
        (f"otpauth://totp/Example%20Ltd:ada?secret={KEY}&issuer=Example+Login", "287082"),
        (f"otpauth://totp/wiki.example:8443:ada?issuer=Wiki&secret={KEY}&issuer=Other&digits=8", "94287082"),
        (f"otpauth://TOTP/A:ada?secret={SHA256_KEY}&issuer=B&algorithm=sha256&digits=8", "46119246"),
        (f"otpauth://totp/ada?secret={KEY[:4]}%20{KEY[4:].lower()}", "287082"),
        (f"{KEY[:4]} {KEY[4:8]}-{KEY[8:]}".lower(), "287082"),
    ],
)
def test_a_seed_is_taken_as_sites_give_it(seed, code):
    assert check_seed(seed).generate_otp(1) == code


@pytest.mark.parametrize(
    "seed",
    [
        f"otpauth://hotp/A:ada?secret={KEY}&counter=1",
        f"otpauth://totp/A:ada?secret={KEY}&secret={SHA256_KEY}",
        f"otpauth://totp/A:ada?secret={KEY}&period=0",
        "otpauth://totp/A:ada?issuer=A",
        f"https://totp/A:ada?secret={KEY}",
        "287082",
    ],
)
def test_anything_else_is_refused_without_being_repeated(seed):
    with pytest.raises(BadInput, match="not the seed") as refusal:
        check_seed(seed)
    assert KEY not in str(refusal.value)
