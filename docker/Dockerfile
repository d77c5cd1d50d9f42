# rltask on ovphysx, for a GPU or a CPU. Build from the repository's root: docker build -f docker/Dockerfile -t rltask .
FROM python:3.12-slim-bookworm

RUN apt-get update && apt-get install --yes --no-install-recommends git libgomp1 && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml constraints.txt README.md LICENSE /opt/rltask/
COPY config /opt/rltask/config
COPY source /opt/rltask/source
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --constraint /opt/rltask/constraints.txt /opt/rltask

RUN useradd --create-home rltask
USER rltask
WORKDIR /home/rltask
ENTRYPOINT ["rltask"]
