#include "core/profiles/trend.h"

#include <Eigen/QR>
#include <algorithm>
#include <limits>
#include <vector>

namespace shardscope {
namespace {

Eigen::Vector4d termsAt(double tp, double batch)
{
    return Eigen::Vector4d(batch, batch * (tp - 1), 1, tp - 1) / tp;
}

} // namespace

Trend::Trend(std::span<const Point> points)
{
    const double largest = std::ranges::max(points, {}, &Point::value).value;
    if (largest <= 0)
        return;
    Eigen::MatrixXd terms(std::ssize(points), 4);
    Eigen::VectorXd values(terms.rows());
    for (Eigen::Index row = 0; row < terms.rows(); ++row) {
        const Point& point = points[row];
        const double scale = std::max(point.value, 1e-3 * largest);
        terms.row(row) = termsAt(point.tp, point.batch) * (largest / scale);
        values(row) = point.value / scale;
    }

    // With four terms, the best fit without negatives is found by trying every subset. An earlier one wins a tie.
    constexpr double tie = 1e-9;
    double leastError = std::numeric_limits<double>::infinity();
    for (unsigned subset = 1; subset < 1U << m_coefficients.size(); ++subset) {
        std::vector<int> used;
        for (int term = 0; term < std::ssize(m_coefficients); ++term) {
            if ((subset >> term & 1U) != 0)
                used.push_back(term);
        }
        const Eigen::MatrixXd chosen = terms(Eigen::seqN(0, terms.rows()), used);
        Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factors(chosen);
        if (factors.setThreshold(tie).rank() < chosen.cols())
            continue;
        const Eigen::VectorXd fit = factors.solve(values);
        const double error = (chosen * fit - values).norm();
        if (fit.minCoeff() < 0 || error > leastError - tie)
            continue;
        leastError = error;
        m_coefficients = {};
        for (Eigen::Index index = 0; index < fit.size(); ++index)
            m_coefficients[used[index]] = largest * fit(index);
    }
}

double Trend::at(double tp, double batch) const
{
    return termsAt(tp, batch).dot(Eigen::Vector4d(m_coefficients.data()));
}

double Trend::addedAt(double tp, double batch) const
{
    return (m_coefficients[1] * batch + m_coefficients[3]) * (tp - 1) / tp;
}

} // namespace shardscope
