FROM python:3.11-slim AS build
RUN pip install --no-cache-dir "uv>=0.8,<1"
WORKDIR /source
COPY . .
ENV UV_PROJECT_ENVIRONMENT=/opt/hmnet UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
RUN uv sync --locked --no-dev --no-editable

FROM build AS build-train
ARG EXTRA=train
RUN uv sync --locked --no-dev --no-editable --extra "$EXTRA"

FROM build AS build-serve
RUN apt-get update && apt-get install -y --no-install-recommends binutils \
    && sh deploy/prune.sh /opt/hmnet

FROM python:3.11-slim AS runtime
ENV PATH=/opt/hmnet/bin:$PATH HOME=/tmp HMNET_MODELS=/models
COPY deploy/entrypoint.sh /usr/local/bin/entrypoint
RUN mkdir -m 1777 /models /work
ENTRYPOINT ["entrypoint"]

FROM runtime AS train
COPY --from=build-train /opt/hmnet /opt/hmnet
COPY recipes /recipes
WORKDIR /work
USER 10001
CMD ["train", "--help"]

FROM runtime AS serve
COPY --from=build-serve /opt/hmnet /opt/hmnet
# Kernels are cached for the building machine's kind of CPU. On another kind they compile once at each start.
# numba checks its sources' times, of which image layers keep only whole seconds.
RUN find /opt/hmnet/lib/*/site-packages/hmnet -name '*.py' -exec touch -d 2000-01-01 {} + \
    && NUMBA_CACHE_DIR=/opt/hmnet/kernels python -c \
    "import hmnet; [hmnet.load(name).warm_up(everything=True) for name in (None, 'ja-hmnet')]" \
    && rm -rf /tmp/.cache \
    && chmod -R a+rX /opt/hmnet/kernels
ENV HMNET_HOST=0.0.0.0 HMNET_PORT=8000
USER 10001
EXPOSE 8000
# http.client, unlike urllib, ignores http_proxy.
HEALTHCHECK --interval=10s --start-period=90s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['HMNET_PORT'])); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["serve"]
