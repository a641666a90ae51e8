// nvJPEG's rate for full-size decoding to RGB in device memory: no resize, encode or HTTP.
//
//     nvjpeg SECONDS < photo.jpg
//
// Prints "RATE DESCRIPTION" for each backend and thread count that works on this GPU.

#include <cuda_runtime_api.h>
#include <nvjpeg.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Bytes = std::vector<unsigned char>;

// The hybrid backend moves Huffman decoding to the GPU only for large batches.
constexpr size_t kLargestBatch = 128;

// Success is 0 in both cudaError_t and nvjpegStatus_t.
void check(int status, const char* call) {
  if (status != 0) throw std::runtime_error(std::string(call) + ": " + std::to_string(status));
}
#define CHECK(call) check(static_cast<int>(call), #call)

// What one host thread needs to decode a batch of copies of one picture.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  ~Decoder() {
    if (state_) nvjpegJpegStateDestroy(state_);
    if (library_) nvjpegDestroy(library_);
    if (stream_) cudaStreamDestroy(stream_);
    cudaFree(pixels_);
  }

  // Apart from the constructor, so that the destructor cleans up after a failure half-way.
  void prepare(const Bytes& jpeg, nvjpegBackend_t backend, size_t memory) {
    CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    nvjpegHandle_t library = nullptr;
    CHECK(nvjpegCreateEx(backend, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT, &library));
    library_ = library;
    CHECK(nvjpegJpegStateCreate(library_, &state_));

    int components = 0, widths[NVJPEG_MAX_COMPONENT] = {}, heights[NVJPEG_MAX_COMPONENT] = {};
    nvjpegChromaSubsampling_t subsampling;
    CHECK(nvjpegGetImageInfo(library_, jpeg.data(), jpeg.size(), &components, &subsampling, widths,
                             heights));
    const size_t pitch = (static_cast<size_t>(widths[0]) * 3 + 255) / 256 * 256;
    const size_t picture_bytes = pitch * static_cast<size_t>(heights[0]);
    const size_t batch = std::clamp<size_t>(memory / picture_bytes, 1, kLargestBatch);
    CHECK(cudaMalloc(&pixels_, batch * picture_bytes));

    inputs_.assign(batch, jpeg.data());
    lengths_.assign(batch, jpeg.size());
    outputs_.assign(batch, nvjpegImage_t{});
    for (size_t i = 0; i < batch; i++) {
      outputs_[i].channel[0] = static_cast<unsigned char*>(pixels_) + i * picture_bytes;
      outputs_[i].pitch[0] = pitch;
    }
    CHECK(nvjpegDecodeBatchedInitialize(library_, state_, static_cast<int>(batch), 1,
                                        NVJPEG_OUTPUT_RGBI));
    decode_batch();  // nvJPEG allocates on first use
  }

  // Decodes whole batches until the time is up, and returns the number of pictures.
  size_t decode_until(std::chrono::steady_clock::time_point deadline) {
    size_t pictures = 0;
    do {
      decode_batch();
      pictures += inputs_.size();
    } while (std::chrono::steady_clock::now() < deadline);
    return pictures;
  }

 private:
  void decode_batch() {
    CHECK(nvjpegDecodeBatched(library_, state_, inputs_.data(), lengths_.data(), outputs_.data(),
                              stream_));
    CHECK(cudaStreamSynchronize(stream_));
  }

  cudaStream_t stream_ = nullptr;
  nvjpegHandle_t library_ = nullptr;
  nvjpegJpegState_t state_ = nullptr;
  void* pixels_ = nullptr;
  std::vector<const unsigned char*> inputs_;
  std::vector<size_t> lengths_;
  std::vector<nvjpegImage_t> outputs_;
};

double pictures_a_second(const Bytes& jpeg, nvjpegBackend_t backend, int threads, int milliseconds) {
  size_t free_bytes = 0, total_bytes = 0;
  CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  std::vector<Decoder> decoders(threads);
  // Results get a quarter of the memory; nvJPEG needs more than that for its own buffers.
  for (Decoder& decoder : decoders) decoder.prepare(jpeg, backend, free_bytes / 4 / threads);

  const auto began = std::chrono::steady_clock::now();
  const auto deadline = began + std::chrono::milliseconds(milliseconds);
  std::vector<std::future<size_t>> counts;
  for (Decoder& decoder : decoders) {
    counts.push_back(std::async(std::launch::async, &Decoder::decode_until, &decoder, deadline));
  }
  size_t pictures = 0;
  for (auto& count : counts) pictures += count.get();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
  return static_cast<double>(pictures) / elapsed.count();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: nvjpeg SECONDS < photo.jpg\n");
    return 2;
  }
  const int milliseconds = static_cast<int>(std::atof(argv[1]) * 1000);
  Bytes jpeg;
  for (int byte; (byte = std::getchar()) != EOF;) jpeg.push_back(static_cast<unsigned char>(byte));

  bool measured = false;
  for (const nvjpegBackend_t backend : {NVJPEG_BACKEND_HARDWARE, NVJPEG_BACKEND_GPU_HYBRID}) {
    const char* name = backend == NVJPEG_BACKEND_HARDWARE ? "fixed-function" : "hybrid";
    for (const int threads : {1, 3}) {
      try {
        const double rate = pictures_a_second(jpeg, backend, threads, milliseconds);
        std::printf("%.1f %s, %d thread%s\n", rate, name, threads, threads == 1 ? "" : "s");
        measured = true;
      } catch (const std::exception& error) {
        std::fprintf(stderr, "%s backend: %s\n", name, error.what());
        cudaGetLastError();  // clears a failed allocation for the next try
      }
    }
  }
  return measured ? 0 : 1;
}
