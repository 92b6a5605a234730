#include "core/formats/tables/run_csv_columns.h"

#include "core/settings/settings.h"

namespace shardscope::run_csv {

Fields optionsOf(Strategy& strategy)
{
    Fields fields = fieldsOf(strategy);
    std::erase_if(fields, [](const Field& field) {
        return std::ranges::any_of(enumNames<Column>,
                                   [&](EnumName name) { return field.key == name.key || field.key == name.label; });
    });
    return fields;
}

std::span<const EnumName> allColumns()
{
    static const std::vector<EnumName> columns = [] {
        std::vector<EnumName> names(enumNames<Column>.begin(), enumNames<Column>.end());
        Strategy strategy;
        for (const Field& field : optionsOf(strategy))
            names.push_back({field.key, {}});
        return names;
    }();
    return columns;
}

} // namespace shardscope::run_csv
