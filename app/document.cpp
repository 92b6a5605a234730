#include "app/document.h"

#include "core/io/scenario_file.h"
#include "core/io/text_file.h"
#include "widgets/qt_text.h"

namespace shardscope {
namespace {

/// What a document holds are small values, so the one command there is swaps one whole, in both directions.
template <class Value>
class Swap final : public QUndoCommand {
public:
    Swap(Value& held, Value other, std::function<void()> announce, const QString& description)
        : QUndoCommand(description), m_held(held), m_other(std::move(other)), m_announce(std::move(announce))
    {
    }

    void undo() override { redo(); }
    void redo() override
    {
        std::swap(m_held, m_other);
        m_announce();
    }

private:
    Value& m_held;
    Value m_other;
    std::function<void()> m_announce;
};

} // namespace

void Document::edit(Scenario scenario, const QString& description)
{
    if (scenario != m_scenario)
        m_history.push(new Swap(m_scenario, std::move(scenario), [this] { Q_EMIT scenarioChanged(); }, description));
}

void Document::edit(Attachments attachments, const QString& description)
{
    if (attachments != m_attachments)
        m_history.push(
            new Swap(m_attachments, std::move(attachments), [this] { Q_EMIT attachmentsChanged(); }, description));
}

bool Document::pinScenario()
{
    if (std::ranges::count(m_attachments.pins, m_scenario, &Pin::scenario) > 0)
        return true;
    if (m_attachments.pins.size() == mostPins)
        return false;
    Attachments attachments = m_attachments;
    if (attachments.pins.empty())
        attachments.baseline = 0;
    attachments.pins.push_back({{}, m_scenario});
    edit(std::move(attachments), tr("Pin"));
    return true;
}

void Document::reset(Scenario scenario, const QString& path, Attachments attachments)
{
    m_scenario = std::move(scenario);
    m_attachments = std::move(attachments);
    m_path = path;
    m_history.clear();
    Q_EMIT scenarioChanged();
    Q_EMIT attachmentsChanged();
    Q_EMIT pathChanged();
}

void Document::saveAs(const QString& path)
{
    writeAtomically(toPath(path), scenarioText(m_scenario, m_attachments));
    m_path = path;
    m_history.setClean();
    Q_EMIT pathChanged();
}

} // namespace shardscope
