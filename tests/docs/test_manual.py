"""What holds for the manual as a whole."""

import re

from nerkit.config.loading import shipped_configs
from tests.docs.pages import DOCS

PAGES = [*DOCS.glob("*.md"), DOCS.parent / "README.md"]


def test_every_shipped_config_is_in_the_docs():
    named = set(re.findall(r"\w+", "".join(page.read_text("utf-8") for page in PAGES)))
    assert set(shipped_configs()) <= named


def test_every_link_between_pages_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([\w./]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.MULTILINE)
                slugs = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
                assert anchor in slugs, f"{page.name} links to {target}#{anchor}"


def test_the_manual_stays_short_enough_to_read():
    not_generated = [page for page in PAGES if page.name != "components.md"]
    words = {page.name: len(page.read_text("utf-8").split()) for page in not_generated}
    assert sum(words.values()) <= 20_000, words
