"""What the server offers and how it is doing: models, probes and metrics."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from hmnet.errors import BusyError
from hmnet.model.store import CARD_FILE
from hmnet.model.summary import summarize
from hmnet.summary import Summary
from hmnet_server.errors import DOCUMENTED
from hmnet_server.openai_fields import model_name
from hmnet_server.service import TheService

router = APIRouter(tags=["information"])
probes = APIRouter(tags=["probes"])


class ModelEntry(Summary):
    """A summary with the fields that OpenAI's clients expect."""

    id: str
    created: int
    object: Literal["model"] = "model"
    owned_by: str = "hmnet"


class ModelList(BaseModel):
    """Every model that a request may name."""

    data: list[ModelEntry]
    object: Literal["list"] = "list"


class Health(BaseModel):
    """A probe's answer when all is well."""

    status: Literal["ok"] = "ok"


@router.get("/v1/models")
def list_models(service: TheService) -> ModelList:
    """List the models. One whose card cannot be read has an `error`."""
    return ModelList(data=[_entry(folder, service) for folder in service.registry.store.folders().values()])


@router.get("/v1/models/{name}")
def show_model(name: str, service: TheService) -> ModelEntry:
    """Describe one model. OpenAI's names mean the default one."""
    folder = service.registry.store.find(model_name(service, name))
    return _entry(folder, service).model_copy(update={"id": name})


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(service: TheService) -> Response:
    """Give metrics in Prometheus's format."""
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@probes.get("/healthz")
async def alive() -> Health:
    """Answer as long as the process is serving."""
    return Health()


@probes.get("/readyz", responses={503: DOCUMENTED[503]})
async def ready(service: TheService) -> Health:
    """Answer 200 once the default model and its kernels are warm, and 503 again when shutting down."""
    service.admission.require_running()
    if not service.warm:
        raise BusyError("the default model is not loaded yet")
    return Health()


def _entry(folder: Path, service: TheService) -> ModelEntry:
    summary = summarize(folder, service.settings.default_model)
    created = int((folder / CARD_FILE).stat().st_mtime)
    return ModelEntry(**dict(summary), id=summary.name, created=created)
