FROM python:3.14-slim

# `auto` cannot see a GPU during a build, so name a CUDA backend such as cu130 to use one.
ARG TORCH_BACKEND=cpu
COPY . /source
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend "$TORCH_BACKEND" /source \
    && useradd --create-home simul \
    && install --directory --owner simul /data

USER simul
ENV HF_HOME=/data/models SIMUL_CACHE=/data/cache
VOLUME /data
EXPOSE 8765

ENTRYPOINT ["simul", "serve", "--host", "0.0.0.0", "--state", "/data/state"]
