FROM python:3.13-slim

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[postgres]" \
    && useradd --create-home composes \
    && install -d -o composes -m 700 /data

USER composes
ENV COMPOSES_HOME=/data HF_HOME=/data/huggingface
VOLUME /data
EXPOSE 8000
CMD ["composes", "serve", "--host", "0.0.0.0"]
