#include "core/lessons/math.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class MathTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aFractionHasItsLettersInItalics()
    {
        const Math math = parseMath("\\frac{p - 1}{m^2}").value_or(Math());
        QCOMPARE(math.size(), 1);
        QCOMPARE(math[0].runs.front(), (MathRun{"p", true}));
        QCOMPARE(math[0].denominator.back(), (MathRun{"2", false, MathRun::Level::Superscript}));
        QCOMPARE(plainOf(parseMath("\\frac{p - 1}{m}").value_or(Math())), "(p − 1)/m");
        QVERIFY(!parseMath("\\frac{1}{2"));
        QVERIFY(!parseMath("\\input{file}"));
    }

    void aPriceIsNoFormula()
    {
        QCOMPARE(withMathMarked("From $2 to $3 an hour").text, "From $2 to $3 an hour");
        QCOMPARE(withMathMarked("With $p$ stages and $m$ micro-batches").formulas.size(), 2);
    }
};

SHARDSCOPE_SUITE(MathTest)

} // namespace
} // namespace shardscope::test

#include "math_test.moc"
