#pragma once

#include "core/trainers/job_file.h"

namespace shardscope {

/// `arguments` has those of Transformers' Trainer and of TRL, with TRL's defaults. FSDP's options stand among them.
RunConfig configOfTrainerJob(JobArguments arguments, const std::optional<JsonNode>& origin, Warnings& warnings);

/// Takes those of a section under their names with "fsdp_" before them, whether or not the file has that.
void takeFsdpOptions(const JsonNode& root, std::string_view section, JobArguments& arguments);

/// From "fsdp" and those options.
void readFsdp(const JsonNode& arguments, RunConfig& config);

/// From "dp_replicate_size", "dp_shard_size", "tp_size" and "cp_size", as in accelerate's ParallelismConfig.
void readMesh(const JsonNode& arguments, RunConfig& config);

} // namespace shardscope
