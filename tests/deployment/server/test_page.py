from dataclasses import replace

from tests.browser import MARKUP
from tests.documents import DENIED_NAUSEA, described


def wait_for(page, status):
    page.wait_for_selector(f"#status:text-is('{status}')")


def cells(page):
    return page.locator("#entities td").all_text_contents()


def test_typing_draws_the_entities_and_the_slider_changes_them(page, serve):
    page.goto(serve().url)
    page.fill("#text", "Al met Zorin")
    wait_for(page, "1 entity")
    assert cells(page) == ["Name", "Zorin", "7–12", "0.50"]
    assert page.get_attribute(".nk-caption", "data-caption") == "Name 0.50"
    page.fill("#threshold", "0.1")
    wait_for(page, "2 entities")
    page.fill("#text", "")
    page.wait_for_selector("#result", state="hidden")


def test_markup_in_a_text_or_a_label_is_text(page, serve):
    page.goto(serve().url)
    page.fill("#text", f"Zorin {MARKUP}")
    wait_for(page, "1 entity")
    assert page.text_content(".nk-text") == f"Zorin {MARKUP}"
    assert cells(page)[0] == MARKUP and MARKUP in page.text_content("#labels")
    assert page.locator("img").count() == 0 and page.locator("script").count() == 1


def test_a_slow_answer_never_shows_for_a_newer_text(page, serve):
    service = serve()
    service.predictor.gate.clear()
    page.goto(service.url)
    with page.expect_request(lambda request: request.method == "POST"):
        page.fill("#text", "Older Text")
    with page.expect_event("requestfailed"):
        page.fill("#text", "Newer")
    service.predictor.gate.set()
    wait_for(page, "1 entity")
    assert cells(page)[1] == "Newer" and page.is_hidden("#error")


def test_the_page_asks_for_the_key_and_shows_refusals(page, serve):
    page.goto(serve(api_key="sesame").url)
    assert page.text_content("#labels") == ""
    page.fill("#text", "refuse")
    page.wait_for_selector("#error:has-text('API key')")
    page.fill("#key", "sesame")
    page.wait_for_selector("#error:has-text('too long')")
    page.fill("#text", "Zorin")
    wait_for(page, "1 entity")
    assert page.is_hidden("#error")


def test_concepts_and_attributes_have_columns_and_are_in_the_schema(page, serve):
    service = serve()
    found = described("No nausea but aches", nausea=DENIED_NAUSEA, aches={"concepts": []})
    service.predictor.pipe = lambda documents, **_: (found for _ in documents)
    found.entities[:] = [replace(entity, score=0.5) for entity in found.entities]
    page.goto(service.url)
    page.fill("#text", found.text)
    wait_for(page, "2 entities")
    assert cells(page)[4:6] == ["Nausea (C1) 0.75", "negated, grade=mild"]
    assert cells(page)[10:] == ["no concept", ""]
    assert page.text_content(".nk-denied") == "nausea"
    schemas = service.call("GET", "/openapi.json").json["components"]["schemas"]
    assert schemas["EntityMeta"]["properties"].keys() == {*DENIED_NAUSEA, "status"}
