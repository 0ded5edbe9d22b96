# The compiled engine below is made for x86-64.
FROM --platform=linux/amd64 debian:12.11-slim

RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates python3-venv \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --uid 1000 tuner

WORKDIR /opt/irace-bridge
COPY . .
# Image layers keep whole seconds only, and numba compiles again if a source's time has changed.
RUN sh scripts/make_env.sh /opt/conda '.[dask]' \
 && find /opt/conda/lib/python3.15/site-packages/irace_bridge -name '*.py' -exec touch -d @0 {} + \
 && /opt/conda/bin/python -m compileall -q /opt/conda/lib/python3.15/site-packages/irace_bridge \
 && rm -rf .bootstrap build /root/.cache

# numba files compiled code under the CPU it was made for. Every x86-64 CPU since about 2015 has
# x86-64-v3, so the engine compiled here runs wherever the image does.
ENV PATH=/opt/conda/bin:$PATH \
    LANG=C.UTF-8 \
    IRACE_BRIDGE_CACHE=/opt/compiled \
    NUMBA_CPU_NAME=x86-64-v3 \
    NUMBA_CPU_FEATURES=

RUN mkdir /opt/compiled /results && ln -s /opt/irace-bridge/scenarios /results/scenarios && chown tuner /opt/compiled /results
USER tuner
RUN irace-bridge tune -f 1 --tuner mipego --budget 200 --out /tmp/warm-up && rm -r /tmp/warm-up

VOLUME /results
WORKDIR /results
CMD ["irace-bridge", "tune", "-f", "12", "--tuner", "irace", "--protocol", "2019"]
