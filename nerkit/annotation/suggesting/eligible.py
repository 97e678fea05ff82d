"""The documents that have not been annotated, each once."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from nerkit.data.document import Document
from nerkit.errors import NerkitError

logger = logging.getLogger(__name__)


def eligible(texts: Iterable[Document], annotated: Sequence[Document]) -> list[Document]:
    """The documents of ``texts`` that may be suggested. The others are counted, by reason, in a message."""
    # Ids do not count, since two files that each number their documents share them by chance.
    annotated_texts = {_fingerprint(document.text) for document in annotated}
    kept: dict[bytes, Document] = {}
    left_out: Counter[str] = Counter()
    for document in texts:
        fingerprint = _fingerprint(document.text)
        if fingerprint in annotated_texts:
            left_out["already annotated"] += 1
        elif fingerprint in kept:
            left_out["repeating another's text"] += 1
        elif not any(map(str.isalnum, document.text)):
            left_out["without words"] += 1
        else:
            kept[fingerprint] = document
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.most_common())
    if not kept:
        raise NerkitError(f"There is no document to suggest: {reasons or 'the input is empty'}.")
    if left_out:
        logger.warning("Some of the documents are left out: %s.", reasons)
    if with_entities := sum(bool(document.entities) for document in kept.values()):
        logger.warning(
            "%s of the documents have entities, which are ignored. To leave out those that are "
            "annotated, give them to --annotated (annotated= in Python).",
            f"{with_entities:,}",
        )
    return list(kept.values())


def _fingerprint(text: str) -> bytes:
    """White space does not count, since annotation tools and formats such as CoNLL change it."""
    return hashlib.sha256("".join(text.split()).encode(errors="surrogatepass")).digest()
