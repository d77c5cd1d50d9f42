# rltask on ovphysx, for CUDA or a CPU. torch's wheels bring CUDA, and the host gives the driver.
# From the repository's root: docker build -f docker/Dockerfile -t rltask .
FROM python:3.12-slim-bookworm

# rsl_rl needs git. ovstage, and the Open3D plugin that TensorBoard always loads, link to the rest.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git libegl1 libgl1 libgomp1 libopengl0 libusb-1.0-0 libxt6 \
    && rm -rf /var/lib/apt/lists/*

# The dependencies have a layer of their own, so a change to the source does not fetch them again.
WORKDIR /opt/rltask
COPY pyproject.toml constraints.txt ./
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --constraint constraints.txt --requirement pyproject.toml
COPY README.md LICENSE ./
COPY config config
COPY source source
RUN uv pip install --system --no-cache --compile-bytecode --no-deps .

# A new volume takes its owner from the folder that it covers.
ARG UID=1000
RUN useradd --create-home --no-log-init --uid "$UID" rltask \
    && install --directory --owner rltask --group rltask /home/rltask/runs /home/rltask/.cache
USER rltask
WORKDIR /home/rltask
# Only runs/ outlives the container.
ENV RLTASK_REPORT=runs/report.html
ENV CUDA_CACHE_PATH=/home/rltask/.cache/cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility PYTHONUNBUFFERED=1
ENTRYPOINT ["rltask"]
CMD ["--help"]
