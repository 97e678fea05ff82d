# Serves a standalone export, which is mounted at /model. docs/deploying.md has the commands.
# CI follows these steps without Docker, in .ci/image.py.
FROM python:3.12-slim

COPY standalone-requirements.txt /source/
RUN pip install --no-cache-dir --requirement /source/standalone-requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source

USER nobody
EXPOSE 8000
ENTRYPOINT ["nerkit", "serve", "/model", "--host", "0.0.0.0"]
