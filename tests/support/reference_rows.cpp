#include "tests/support/reference_rows.h"

#include "core/syntax/csv.h"
#include "core/syntax/text_file.h"

namespace shardscope::test {

std::vector<Row> rowsOf(const std::string& file)
{
    const std::string text = readText(referenceData() / file);
    CsvReader csv(text, ',');
    csv.next();
    const std::vector<std::string> header(csv.fields().begin(), csv.fields().end());
    std::vector<Row> rows;
    while (csv.next()) {
        Row& row = rows.emplace_back();
        for (std::size_t column = 0; column < header.size(); ++column)
            row[header[column]] = column < csv.fields().size() ? csv.fields()[column] : "";
    }
    return rows;
}

double numberIn(const Row& row, const std::string& column)
{
    return QString::fromStdString(row.at(column)).toDouble();
}

} // namespace shardscope::test
