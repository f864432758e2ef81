"""Which callers get a rollout's candidate. The bot decides, so a caller's id never leaves it."""

import re
from hashlib import sha256


def in_share(rollout: str, slug: str, caller: str) -> bool:
    """``rollout`` is the CMS's header. A caller who is in one share is in every larger one."""
    if (told := re.fullmatch(r"share=([0-9]{1,3}), seed=(\S+)", rollout)) is None:
        return False
    digest = sha256(f"{slug} {told[2]} {caller}".encode(errors="replace")).digest()
    return int.from_bytes(digest[:8]) % 100 < int(told[1])
