#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/controls/field_editor.h"
#include "widgets/controls/stepper.h"

#include <QFormLayout>
#include <QSignalSpy>
#include <QSpinBox>
#include <QTest>
#include <QToolTip>

namespace shardscope::test {
namespace {

class TypedFieldsTest : public WindowFixture {
    Q_OBJECT

private Q_SLOTS:
    void countsTakeASuffix()
    {
        auto* sequence = window().findChild<QSpinBox*>("sequence");
        type(sequence, "2k");
        settle();
        QCOMPARE(scenario().workload.sequence, 2048);
        QCOMPARE(sequence->text(), "2048");
        type(sequence, "4 GB");
        VERIFY_CONTAINS(QToolTip::text(), "is not a whole number");
        settle();
        QCOMPARE(scenario().workload.sequence, 2048);

        Stepper stepper("GPUs", {}, 4096, {});
        const QSignalSpy typed(&stepper, &Stepper::valueTyped);
        type(stepper.findChild<QSpinBox*>(), "1k");
        QCOMPARE(typed.last().front().toInt(), 1024);
    }

    void figuresTakeAnyUnitInAnyLocale()
    {
        Device device;
        Link link;
        QWidget page;
        page.setLocale(QLocale::German);
        auto* form = new QFormLayout(&page);
        FieldEditor editor(nullptr);
        editor.addRow(*form, fieldNamed(fieldsOf(device), "memory_bytes"));
        editor.addRow(*form, fieldNamed(fieldsOf(link), "bytes_per_s"));
        page.show();

        auto* memory = page.findChild<QDoubleSpinBox*>("memory_bytes");
        type(memory, "80GB");
        QCOMPARE(memory->text(), "74.5058 GiB");
        QTest::keyClick(memory, Qt::Key_Return);
        QCOMPARE(device.memoryBytes, 80e9);
        type(memory, "80 GiB");
        QCOMPARE(device.memoryBytes, 85899345920.0);

        auto* bandwidth = page.findChild<QDoubleSpinBox*>("bytes_per_s");
        type(bandwidth, "12,5");
        QCOMPARE(bandwidth->text(), "12.5 GB/s");
        type(bandwidth, "400 Gb/s");
        QCOMPARE(link.bytesPerS, 50e9);
        type(bandwidth, "800 gb/s");
        VERIFY_CONTAINS(QToolTip::text(), "could be bits");
        QCOMPARE(bandwidth->text(), "50 GB/s");
        QCOMPARE(link.bytesPerS, 50e9);
    }
};

SHARDSCOPE_SUITE(TypedFieldsTest)

} // namespace
} // namespace shardscope::test

#include "typed_fields_test.moc"
