#include "widgets/figures/step/workers_figure.h"

#include "core/base/text.h"
#include "core/output/diagnosis_reports.h"
#include "widgets/theme/qt_text.h"

#include <set>

namespace shardscope {
namespace {

QString timesOf(double slowdown)
{
    return QString::number(slowdown, 'f', 2);
}

} // namespace

void WorkersFigure::setStragglers(std::shared_ptr<const Stragglers> stragglers)
{
    m_stragglers = std::move(stragglers);
    m_workers.clear();
    for (int index = 0; m_stragglers && index < std::ssize(m_stragglers->workers); ++index) {
        const TracedWorker& worker = m_stragglers->workers[index];
        int& shown = m_workers.try_emplace({worker.dp, worker.stage}, index).first->second;
        shown = worker.slowdown > m_stragglers->workers[shown].slowdown ? index : shown;
    }
}

/// A worker that explains all of the slowdown has the full shade. In an even job nobody does.
QColor WorkersFigure::shadeOf(double slowdown, const Theme& theme) const
{
    constexpr double leastSlowdown = 1.1;
    const double share = (slowdown - 1) / (std::max(leastSlowdown, m_stragglers->slowdown()) - 1);
    return theme.faded(theme.danger, 0.08 + 0.92 * std::clamp(share, 0.0, 1.0));
}

QString WorkersFigure::subtitle() const
{
    const std::vector<std::string> causes =
        mapped(m_stragglers->causes(), [](Unevenness cause) { return lowercase(labelOf(cause)); });
    return QStringLiteral("%1 × the even step%2")
        .arg(timesOf(m_stragglers->slowdown()),
             causes.empty() ? QString() : ": " + toQt(listed(causes)).replace("gpu", "GPU"));
}

std::optional<int> WorkersFigure::workerAt(QPointF position) const
{
    const auto* cell = firstWhere(m_workers, [&](const auto& entry) {
        return m_grid.rectOf(entry.first.first, entry.first.second).contains(position);
    });
    return cell != nullptr ? std::optional(cell->second) : std::nullopt;
}

QString WorkersFigure::describeAt(QPointF position) const
{
    const std::optional<int> index = workerAt(position);
    if (!index)
        return {};
    const TracedWorker& worker = m_stragglers->workers[*index];
    return QStringLiteral("%1\nBy itself: %2\nIts pace: %3 × its peers' time\nIts stage: %4 × the mean work")
        .arg(toQt(worker.name), worker.slowdown ? timesOf(*worker.slowdown) + " × the even step" : "not replayed",
             timesOf(worker.pace), timesOf(worker.load));
}

std::vector<LegendEntry> WorkersFigure::legend(const Theme& theme) const
{
    std::set<double> shown;
    for (const auto& [cell, index] : m_workers) {
        if (const std::optional<double> slowdown = m_stragglers->workers[index].slowdown)
            shown.insert(*slowdown);
    }
    const auto entryOf = [&](double slowdown) {
        return LegendEntry{QStringLiteral("By itself %1 ×").arg(timesOf(slowdown)), shadeOf(slowdown, theme)};
    };
    std::vector entries{entryOf(*shown.begin()), entryOf(*shown.rbegin())};
    if (entries.front().label == entries.back().label)
        entries.pop_back();
    if (std::ranges::any_of(m_workers, [&](const auto& cell) { return !m_stragglers->workers[cell.second].slowdown; }))
        entries.push_back({QStringLiteral("Not replayed"), theme.grid});
    return entries;
}

void WorkersFigure::writeCsv(std::ostream& out) const
{
    writeWorkersCsv(out, *m_stragglers);
}

std::unique_ptr<Figure> WorkersFigure::copyForExport() const
{
    auto copy = std::make_unique<WorkersFigure>();
    copy->setStragglers(m_stragglers);
    return copy;
}

void WorkersFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    const auto valuesOf = [this](int TracedWorker::* member) {
        std::set<int> values;
        for (const TracedWorker& worker : m_stragglers->workers)
            values.insert(worker.*member);
        return std::vector(values.begin(), values.end());
    };
    m_grid.paintAxes(painter, area, {QStringLiteral("Replica (dp)"), valuesOf(&TracedWorker::dp)},
                     {QStringLiteral("Stage"), valuesOf(&TracedWorker::stage)}, theme);
    for (const auto& [cell, index] : m_workers) {
        const std::optional<double> slowdown = m_stragglers->workers[index].slowdown;
        m_grid.paintCell(painter, cell.first, cell.second, {slowdown ? shadeOf(*slowdown, theme) : theme.grid},
                         slowdown ? timesOf(*slowdown) : QString());
    }
}

} // namespace shardscope
