// The trainers whose settings are a tree, in YAML or in JSON.

#include "core/base/ranges.h"
#include "core/syntax/yaml_references.h"
#include "core/trainers/readers.h"

namespace shardscope {
namespace {

struct JobDialect {
    bool (*recognises)(const JsonNode& root);
    RunConfig (*read)(const JsonNode& root, const JobContext& context, Warnings& warnings);
};

/// A file is of the first that recognises it.
constexpr auto jobDialects = std::to_array<JobDialect>({
    {isAccelerateConfig, readAccelerateConfig},
    {isAxolotlConfig, readAxolotlConfig},
    {isLlamaFactoryConfig, readLlamaFactoryConfig},
    {isTrlConfig, readTrlConfig},
    {isTorchtuneConfig, readTorchtuneConfig},
    {isNanotronConfig, readNanotronConfig},
    {isAutomodelConfig, readAutomodelConfig},
    {isNemoConfig, readNemoConfig},
    {isMegatronYaml, readMegatronYaml},
});

const JobDialect* dialectOf(const JsonNode& root)
{
    return firstWhere(jobDialects,
                      [&](const JobDialect& dialect) { return root.isObject() && dialect.recognises(root); });
}

} // namespace

bool isJobConfig(const JsonNode& root)
{
    return dialectOf(root) != nullptr;
}

RunConfig readJobConfig(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    const JobDialect* dialect = dialectOf(root);
    if (dialect == nullptr)
        root.fail("is the config of no known trainer", "The manual's \"Job files and logs\" lists those");
    return dialect->read(withReferencesFilledIn(root, context.values), context, warnings);
}

} // namespace shardscope
