FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/sojourn && /opt/sojourn/bin/pip install --no-cache-dir /source

FROM python:3.12-slim
RUN useradd --uid 1000 --create-home sojourn && install -d -o sojourn -m 700 /data
COPY --from=build /opt/sojourn /opt/sojourn
# The compiled samplers are kept in the volume too, so only the first start waits for them.
ENV PATH=/opt/sojourn/bin:$PATH XDG_DATA_HOME=/data XDG_CACHE_HOME=/data/cache
USER 1000
VOLUME /data
EXPOSE 8050
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8050/health', timeout=5)"]
ENTRYPOINT ["sojourn", "serve", "--host", "0.0.0.0", "--no-browser"]
