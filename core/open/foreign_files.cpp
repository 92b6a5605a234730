#include "core/open/foreign_files.h"

#include "core/base/input_error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <array>
#include <fstream>

namespace shardscope {
namespace {

constexpr std::string_view profileRemedy = "Record a Chrome trace with PyTorch's profiler, and open that";
constexpr std::string_view weightsRemedy = "Open the model's config.json";
constexpr std::string_view logRemedy = "Open the trainer's own log";

/// A file is of the kind if it has all that is stated here.
struct ForeignKind {
    std::string_view name;
    std::string_view remedy;
    std::string_view magic{}; ///< that it begins with
    std::string_view word{};  ///< in its first bytes
    std::string_view inName{};
};

constexpr auto foreignKinds = std::to_array<ForeignKind>({
    {"a memory snapshot of PyTorch's", "Open it at pytorch.org/memory_viz", "\x80", "segments"},
    {"a memory snapshot of PyTorch's", "Open it at pytorch.org/memory_viz", "{", "\"segment_type\""},
    {"a dump of NCCL's flight recorder", profileRemedy, "\x80", "pg_config"},
    {"a Python pickle", "Save what it holds as JSON or as CSV", "\x80", {}, ".p"},
    {"a PyTorch checkpoint", weightsRemedy, "PK\x03\x04", "data.pkl"},
    {"a file of weights in safetensors", weightsRemedy, {}, "\"data_offsets\""},
    {"the index of a model's weights", weightsRemedy, "{", "\"weight_map\""},
    {"a file of weights in GGUF", weightsRemedy, "GGUF"},
    {"a config of PEFT's adapters", "Open the base model, and give --lora-rank", "{", "\"base_model_name_or_path\""},
    {"a report of Nsight Systems", profileRemedy, {}, {}, ".nsys-rep"},
    {"a report of Nsight Compute", profileRemedy, {}, {}, ".ncu-rep"},
    {"an SQLite database, such as Nsight Systems and rocprof export", profileRemedy, "SQLite format 3"},
    {"a trace in Perfetto's own format", "Convert it to JSON with Perfetto's traceconv", {}, {}, ".pftrace"},
    {"a trace in Perfetto's own format", "Convert it to JSON with Perfetto's traceconv", {}, {}, ".perfetto-trace"},
    {"a profile of XLA's", "Open the trace.json.gz beside it", {}, {}, ".xplane.pb"},
    {"an execution trace of PyTorch's", profileRemedy, "{", "-chakra"},
    {"a Parquet table", "Save it as CSV", "PAR1"},
    {"a file of TensorBoard's events", logRemedy, {}, "brain.Event:"},
    {"a run of Weights & Biases", logRemedy, ":W&B"},
    {"a Jupyter notebook", "Open the job file that it starts", "{", "\"cell_type\""},
});

} // namespace

void refuseForeignFile(const std::filesystem::path& path)
{
    // A pipe could not be read again.
    if (std::error_code error; !std::filesystem::is_regular_file(path, error))
        return;
    std::array<char, 1024> bytes{};
    std::ifstream in(path, std::ios::binary);
    const std::string_view start(bytes.data(), in.read(bytes.data(), bytes.size()).gcount());
    const std::string name = lowercase(path.filename().string());
    for (const ForeignKind& kind : foreignKinds) {
        if (start.starts_with(kind.magic) && contains(start, kind.word) && contains(name, kind.inName))
            throw InputError(path.string(), {}, fmt::format("is {}, which is not read", kind.name), kind.remedy);
    }
}

} // namespace shardscope
