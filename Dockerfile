# The builder's glibc is the older one, so the binary also runs on other runtime bases, such as Ubuntu's.
ARG BUILDER_IMAGE=rust:1.95-slim-bookworm
# Debian 13, because HEIC files from iOS 18 need libheif 1.18 and Debian 12 has 1.15.
ARG RUNTIME_IMAGE=debian:trixie-slim

FROM ${BUILDER_IMAGE} AS build
# nasm is optional: it builds libjpeg's x86 SIMD code, which reads unusual JPEGs faster.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends nasm \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /build
COPY . .
RUN cargo build --release --locked

FROM ${RUNTIME_IMAGE}
# libavif is for animated AVIF. NVIDIA's container toolkit mounts the OpenCL driver, but older versions leave
# out the file that names it. Under the name imgproxy, the program behaves as with --as imgproxy.
# The fonts that are removed are other styles of scripts that Noto Sans has.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      ca-certificates fonts-dejavu-core fonts-noto-core libavif16 libheif1 libheif-plugin-dav1d libheif-plugin-libde265 \
      ocl-icd-libopencl1 \
 && rm -rf /var/lib/apt/lists/* \
 && rm -f /usr/share/fonts/truetype/noto/Noto*Display-* /usr/share/fonts/truetype/noto/NotoLooped* \
 && mkdir -p /etc/OpenCL/vendors \
 && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd \
 && ln -s pantograph /usr/local/bin/imgproxy \
 && useradd --uid 10001 --user-group --home-dir /var/cache/pantograph --shell /usr/sbin/nologin pantograph \
 && install --directory --owner pantograph --group pantograph /var/cache/pantograph
COPY LICENSE /usr/share/doc/pantograph/copyright
COPY --from=build /build/target/release/pantograph /usr/local/bin/pantograph

# The address is a variable and not a flag, so that the health check sees it too.
# NVIDIA's driver keeps compiled kernels in CUDA_CACHE_PATH if it can write there.
ENV PANTOGRAPH_SERVER__LISTEN=0.0.0.0:8080 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    CUDA_CACHE_PATH=/var/cache/pantograph
# A number, which Kubernetes needs for runAsNonRoot.
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s CMD ["pantograph", "health"]
ENTRYPOINT ["pantograph"]
