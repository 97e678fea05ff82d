"""The routes."""

import asyncio
import logging
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer

import nerkit
from nerkit.data.document import Document
from nerkit.data.records import to_record
from nerkit.data.writers.jsonl import json_line
from nerkit.decision.calibration import Thresholds
from nerkit.deployment.server import admission
from nerkit.deployment.server.batching import Batcher, QueueFullError
from nerkit.deployment.server.page import render_page
from nerkit.deployment.server.schemas import Health, Predictions, PredictRequest, Refusal
from nerkit.errors import NerkitError, ServerError
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.html import render_document
from nerkit.reporting.marks import assign_colours

logger = logging.getLogger(__name__)


def create_app(predictor: Predictor, *, max_body: int, max_queue: int, api_key: str | None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title="nerkit", version=nerkit.__version__, docs_url=None, redoc_url=None)
    batcher = Batcher(predictor, max_queue)
    colours = assign_colours(predictor.labels)
    cuts = Thresholds(predictor.threshold, predictor.discontinuous_threshold)
    page, policy = render_page(colours, cuts, needs_key=api_key is not None)

    async def predictions(request: Request) -> list[Document]:
        if api_key is not None:
            admission.check_key(request, api_key)
        body = await admission.read_body(request, max_body)
        documents, threshold = admission.parse_body(body)
        return await _wait_for(batcher, documents, threshold, request)

    refusals = {
        400: "The body is not JSON.",
        **({401: "The API key is missing or wrong."} if api_key is not None else {}),
        408: f"The body took over {admission.BODY_SECONDS} seconds to arrive.",
        413: f"The body is over {max_body:,} bytes.",
        415: "The content type is not application/json.",
        422: "The body is JSON of the wrong shape, or the model cannot take a document.",
        502: "The model asks a language model, whose server cannot be used.",
        503: f"{max_queue:,} requests are waiting already. Try again.",
    }
    body = {"required": True, "content": {"application/json": {"schema": PredictRequest.model_json_schema()}}}

    @app.post(
        "/predict",
        operation_id="predict",
        response_model=Predictions,
        responses={status: {"model": Refusal, "description": text} for status, text in refusals.items()},
        openapi_extra={"requestBody": body},
        dependencies=[Depends(HTTPBearer(auto_error=False))] if api_key is not None else [],
    )
    async def predict(request: Request) -> Response:
        """Find the entities in each document."""
        return _json({"documents": [to_record(document) for document in await predictions(request)]})

    @app.get("/health", operation_id="health")
    async def health() -> Health:
        """Say how busy the model is. This answers even while the model works, and needs no key."""
        return batcher.health()

    @app.get("/", include_in_schema=False)
    async def show_page() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": policy})

    @app.post("/", include_in_schema=False)
    async def draw(request: Request) -> Response:
        """For the page alone: the predictions, with the picture of each."""
        documents = await predictions(request)
        pictures = await asyncio.to_thread(lambda: [render_document(d, colours) for d in documents])
        return _json({"documents": list(map(to_record, documents)), "pictures": pictures})

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> Response:
        answer = _json({"detail": error.detail}, error.status_code, error.headers)
        return admission.EarlyRefusal(request, answer) if error.status_code in (401, 413, 415) else answer

    return app


async def _wait_for(
    batcher: Batcher, documents: list[Document], threshold: float | None, request: Request
) -> list[Document]:
    """The predictions, or the HTTP error that stands for their failure. A client that leaves cancels them."""
    answer = asyncio.ensure_future(batcher.predict(documents, threshold))
    # Once the body is read, the only message left to receive is that the client has gone.
    gone = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise HTTPException(408, "The client left before its answer was ready.")
        error = answer.exception()
    finally:
        answer.cancel()
        gone.cancel()
    if isinstance(error, QueueFullError):
        raise HTTPException(503, "Too many requests are waiting. Try again shortly.", {"Retry-After": "1"})
    if isinstance(error, ServerError):
        logger.error("%s", error)
        raise HTTPException(502, "The language model cannot be asked. The server's log has the cause.")
    if isinstance(error, NerkitError):
        raise HTTPException(422, str(error))
    if error is not None:
        logger.error("The model failed on a request.", exc_info=error)
        raise HTTPException(500, "The model failed on this request. The server's log has the cause.")
    return answer.result()


def _json(value: Any, status: int = 200, headers: Any = None) -> Response:
    """Encoded as `predict` encodes it. FastAPI's own encoder fails on a lone surrogate."""
    return Response(json_line(value), status, headers, media_type="application/json")
