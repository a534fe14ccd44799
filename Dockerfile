FROM python:3.13-slim

ARG EXTRAS=postgres
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[$EXTRAS]" \
    && useradd --create-home --uid 1000 composes \
    && install -d -o composes -g composes -m 700 /data

USER composes
ENV COMPOSES_HOME=/data HF_HOME=/data/huggingface
VOLUME /data
EXPOSE 8000
CMD ["composes", "web", "--host", "0.0.0.0"]
