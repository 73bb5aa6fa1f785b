FROM python:3.15-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/stolp && /opt/stolp/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.15-slim
COPY --from=build /opt/stolp /opt/stolp
RUN useradd --uid 10001 --create-home stolp \
    && install -d --owner stolp --group stolp --mode 700 /var/lib/stolp /var/cache/stolp
ENV PATH=/opt/stolp/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/stolp \
    STOLP_DATA_DIR=/var/lib/stolp \
    STOLP_HOST=0.0.0.0
USER 10001
RUN stolp compile
EXPOSE 8000
ENTRYPOINT ["stolp"]
CMD ["serve"]
