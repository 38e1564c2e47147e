"""Server settings. Each is an environment variable: HMNET_ and its name in capitals."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from hmnet._util.cores import usable_cores
from hmnet.model.store import DEFAULT_MODEL

_MEGABYTE = 1 << 20


def _split(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [part.strip() for part in value.split(",") if part.strip()]


_COMMAS = (NoDecode, BeforeValidator(_split))


class ServerSettings(BaseSettings):
    """The address, models, keys and limits of one server. docs/deploying.md explains each."""

    model_config = SettingsConfigDict(env_prefix="HMNET_", env_ignore_empty=True, populate_by_name=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    root_path: str = ""
    models: Path | None = None
    default_model: str = DEFAULT_MODEL
    preload: Annotated[list[str], *_COMMAS] = ["ja-hmnet"]  # besides the default model
    device: Literal["cpu", "cuda"] = "cpu"  # for second passes
    max_models: int = Field(8, ge=1)

    api_keys: Annotated[list[SecretStr], *_COMMAS] = Field(
        [], validation_alias=AliasChoices("HMNET_API_KEYS", "HMNET_API_KEY")
    )
    allowed_origins: Annotated[list[str], *_COMMAS] = []

    processes: int = Field(1, ge=1, le=256)  # the limits below are for all of them together
    workers: int = Field(default_factory=usable_cores, ge=1)
    stream_share: float = Field(0.8, gt=0)  # of the workers' CPU time that streams may be promised
    max_streams: int = Field(1000, ge=0)
    max_uploads: int = Field(32, ge=0)  # arriving, waiting or being recognised
    max_upload_bytes: int = Field(512 * _MEGABYTE, ge=1)
    max_spool_bytes: int = Field(2048 * _MEGABYTE, ge=1)  # of all uploads together
    max_field_bytes: int = Field(2 * _MEGABYTE, ge=1)
    max_result_bytes: int = Field(32 * _MEGABYTE, ge=1)  # sent to /v1/format
    max_frame_bytes: int = Field(16 * _MEGABYTE, ge=1)
    max_audio_seconds: float = Field(4 * 3600, gt=0)
    upload_timeout: float = Field(300, gt=0)
    idle_timeout: float = Field(30, gt=0)
    shutdown_delay: float = Field(1, ge=0)  # for load balancers to see that /readyz has turned
    shutdown_timeout: float = Field(25, ge=0)

    @field_validator("processes")
    @classmethod
    def _several_need_linux(cls, count: int) -> int:
        if count > 1 and sys.platform != "linux":
            raise ValueError("more than one needs Linux; elsewhere, run replicas behind a proxy")
        return count

    @property
    def stream_budget(self) -> float:
        """The CPU seconds of each second that streams may be promised."""
        return self.workers * self.stream_share
