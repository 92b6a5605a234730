#include "tests/fit/constants.h"

#include "core/base/text.h"
#include "core/scenario/fields.h"
#include "core/syntax/csv_table.h"
#include "core/syntax/text_file.h"

namespace shardscope::fit {
namespace {

enum class Column : std::uint8_t { Owner, Presets, Key, Prior, Spread };

constexpr auto constantColumns =
    std::to_array<EnumName>({{"owner", {}}, {"presets", {}}, {"key", {}}, {"prior", {}}, {"spread", {}}});

} // namespace

bool Constant::appliesTo(const Scenario& scenario) const
{
    const std::string& name = owner == Owner::Stack ? scenario.stack.name : scenario.cluster.groups.front().device.name;
    return presets.empty() || std::ranges::count(split(presets, ' '), name) > 0;
}

double Constant::assign(Scenario& scenario, double value) const
{
    NodeGroup& nodes = scenario.cluster.groups.front();
    const Fields fields = owner == Owner::Stack ? fieldsOf(scenario.stack)
                          : owner == Owner::Device
                              ? fieldsOf(nodes.device)
                              : fieldsOf((owner == Owner::Inside ? nodes.inside() : nodes.network()).link);
    const Binding& field = fieldNamed(fields, key).binding;
    field.set(std::clamp(value, field.domain.minimum, field.domain.maximum));
    return field.get();
}

std::vector<Constant> readConstants(const std::filesystem::path& file)
{
    const std::string text = readText(file);
    std::optional<CsvTable> table = CsvTable::open(text, constantColumns, constantColumns.size(), file.string());
    if (!table)
        throw InputError(file.string(), {}, "no header row was found", "Begin with " + keyList(constantColumns));
    Warnings unreported;
    table->readHeader(unreported);
    std::vector<Constant> constants;
    while (table->nextRow()) {
        constants.push_back({table->choice<Owner>(Column::Owner), std::string(table->text(Column::Presets)),
                             std::string(table->text(Column::Key)), table->figure(Column::Prior).value_or(1),
                             table->figure(Column::Spread).value_or(2)});
    }
    return constants;
}

} // namespace shardscope::fit
