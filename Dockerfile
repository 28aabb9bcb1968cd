# The last Python that TensorFlow 1.15 runs on. It has no build for other processors than x86-64.
ARG BASE=python:3.7-slim@sha256:b53f496ca43e5af6994f8e316cf03af31050bf7944e0e4a308ad86c001cf028b
ARG PLATFORM=linux/amd64

FROM --platform=${PLATFORM} ${BASE} AS packages
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY requirements.txt /project/
RUN python3.7 -m venv /opt/venv \
 && /opt/venv/bin/pip install --no-deps --require-hashes -r /project/requirements.txt \
 && cd /opt/venv/lib/python3.7/site-packages \
 && rm -r tensorflow_core/include onnx/backend/test/data pandas/tests matplotlib/tests cv2/data \
      /opt/venv/NotoSans*.otf

FROM packages AS build
COPY . /project
RUN /opt/venv/bin/pip install --no-deps --no-build-isolation --prefix /app /project

FROM --platform=${PLATFORM} ${BASE} AS runtime
# The base has no .pyc files, and a user who can't write them would compile at every start.
RUN python3.7 -m compileall -q -x '/(test|tests|idlelib|site-packages)/' /usr/local/lib/python3.7
COPY --from=packages /opt/venv /opt/venv
COPY --from=build /app /opt/venv
# Any --user must work, also one that has no home folder.
ENV PATH=/opt/venv/bin:$PATH LANG=C.UTF-8 HOME=/tmp RESNET_SLIM_IMAGE=1
# Pretrained weights are kept in the mounted folder, so that they are downloaded only once.
ENV HF_HOME=/work/.cache/huggingface
RUN useradd --uid 1000 --home-dir /tmp --no-create-home reader && install -d -m 1777 /work
USER 1000
WORKDIR /work
ENTRYPOINT ["resnet-slim"]
CMD ["--help"]

# docker build --target test -t resnet-slim-test . && docker run --rm resnet-slim-test
FROM runtime AS test
USER root
COPY requirements-dev.txt /project/
RUN pip install --no-cache-dir --no-deps --require-hashes -r /project/requirements-dev.txt
COPY --chown=1000 . /project
USER 1000
WORKDIR /project
ENTRYPOINT ["python", "-m", "pytest", "-p", "no:cacheprovider"]
CMD []

# The last stage is the one that a plain `docker build` makes.
FROM runtime
