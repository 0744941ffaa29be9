# One image for every service of docker-compose.yml.
FROM python:3.11-slim AS build
RUN python -m venv /opt/venv
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY pip_assets pip_assets
RUN /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres,cluster,s3]'

FROM python:3.11-slim
COPY --from=build /opt/venv /opt/venv
# Any user may write to /dagster, since compose may run as whoever owns the workspace.
RUN useradd --uid 1000 --create-home pip-assets \
    && install --directory --mode 1777 /dagster \
    && install --directory --owner pip-assets /workspace
ENV PATH=/opt/venv/bin:$PATH \
    DAGSTER_HOME=/dagster \
    DAGSTER_DISABLE_TELEMETRY=1 \
    PIP_ASSETS_WORKSPACE=/workspace
USER 1000
WORKDIR /dagster
CMD ["pip-assets", "--help"]
