FROM python:3.11-slim-bookworm

# Pango and the fonts are for PDF reports, and bubblewrap is the sandbox of reruns.
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        bubblewrap \
        fonts-dejavu-core fonts-liberation fonts-noto-cjk libharfbuzz-subset0 libpango-1.0-0 libpangoft2-1.0-0 \
    && rm -rf /var/lib/apt/lists/*

# uv installs the versions that pyproject.toml pins.
RUN --mount=target=/source,rw \
    pip install --no-cache-dir uv \
    && UV_PROJECT_ENVIRONMENT=/opt/reproof uv sync --project /source --no-dev --no-editable --no-cache --compile-bytecode \
    && pip uninstall -y uv

RUN useradd --create-home --uid 10001 reproof && install -d -m 700 -o reproof /data
ENV PATH=/opt/reproof/bin:$PATH PYTHONUNBUFFERED=1 REPROOF_DATA=/data
USER reproof
WORKDIR /home/reproof
VOLUME /data
EXPOSE 8000
CMD ["reproof", "serve", "--host", "0.0.0.0"]
