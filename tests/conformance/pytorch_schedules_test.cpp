#include "core/syntax/pass_order_csv.h"
#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class PytorchSchedulesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachFileHasItsMakespan()
    {
        const Scratch scratch;
        const std::filesystem::path folder = referenceData() / "schedules";
        const QStringList rows =
            QString::fromStdString(readText(folder / "makespans.csv")).trimmed().split('\n').mid(1);
        QCOMPARE(rows.size(), 6);
        for (const QString& row : rows) {
            const QStringList cells = row.trimmed().split(',');
            VERIFY_CONTAINS(runProgram(QStringLiteral("simulate --schedule %1/%2 --pass-times %3")
                                           .arg(folder.c_str(), cells[0], cells.mid(1, 3).join(',')),
                                       scratch)
                                .out,
                            ": " + cells[4] + " units");
        }
    }

    void ourInterleavedOrdersArePytorchs()
    {
        const Scratch scratch;
        for (const auto& [schedule, file] : {std::pair("interleaved", "interleaved-1f1b-p4-v2-m8.csv"),
                                             {"interleaved-zb", "interleaved-zero-bubble-p4-v2-m8.csv"}}) {
            runProgram(QStringLiteral("simulate --pass-times 1,1,1 --save-schedule own.csv --schedule ") + schedule,
                       scratch);
            QCOMPARE(readText(scratch.path("own.csv")),
                     passOrderCsv(readPassOrderCsv(readText(referenceData() / "schedules" / file), file)));
        }
    }
};

SHARDSCOPE_SUITE(PytorchSchedulesTest)

} // namespace
} // namespace shardscope::test

#include "pytorch_schedules_test.moc"
