#include "app/document/document.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/lessons/teaching.h"
#include "core/plan/validity.h"
#include "core/presets/scenario_file.h"
#include "core/syntax/text_file.h"
#include "core/trainers/run_config.h"
#include "widgets/theme/qt_text.h"

#include <QCryptographicHash>
#include <QFile>
#include <QFileInfo>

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

/// By its contents, since a copy or a checkout can keep a file's size and time. Empty if there is no such file.
QByteArray digestOf(const QString& path)
{
    QFile file(path);
    QCryptographicHash hash(QCryptographicHash::Sha256);
    return QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) && hash.addData(&file) ? hash.result().toHex()
                                                                                             : QByteArray();
}

} // namespace

Document::Document(Scenario scenario) : m_own{std::move(scenario)}
{
    m_histories.addStack(&m_own.history);
    m_histories.setActiveStack(&m_own.history);
}

bool Document::hasFileChanged() const
{
    const QByteArray now = digestOf(path());
    return !now.isEmpty() && now != shown().fileDigest;
}

bool Document::allows(const Scenario& scenario) const
{
    return !m_challenge || changesBeyond(*m_challenge, scenario).empty();
}

void Document::edit(Scenario scenario, const QString& description)
{
    if (!allows(scenario)) {
        Q_EMIT refused(tr("That would change what this challenge holds: %1.")
                           .arg(toQt(joined(changesBeyond(*m_challenge, scenario), "; "))));
        return;
    }
    if (Scenario& held = shown().scenario; scenario != held)
        history().push(new Swap(held, std::move(scenario), [this] { Q_EMIT scenarioChanged(); }, description));
}

void Document::edit(Attachments attachments, const QString& description)
{
    if (Attachments& held = shown().attachments; attachments != held)
        history().push(new Swap(held, std::move(attachments), [this] { Q_EMIT attachmentsChanged(); }, description));
}

const RunConfig* Document::log() const
{
    return m_log && !isInLesson() && isValid(scenario()) && isRunOf(*m_log, scenario()) ? m_log.get() : nullptr;
}

void Document::setLog(const RunConfig& log)
{
    m_log = std::make_shared<const RunConfig>(log);
    Q_EMIT logChanged();
}

void Document::setBudget(Flags budget)
{
    Attachments changed = attachments();
    changed.budget = std::move(budget);
    edit(std::move(changed), tr("Change the budget"));
}

bool Document::pin(const Scenario& scenario)
{
    Attachments pinned = attachments();
    if (hasItem(pinned.pins, scenario, &Pin::scenario))
        return true;
    if (pinned.pins.size() == mostPins)
        return false;
    if (pinned.pins.empty())
        pinned.baseline = 0;
    pinned.pins.push_back({{}, scenario});
    edit(std::move(pinned), tr("Pin"));
    return true;
}

void Document::reset(Scenario scenario, const QString& path, Attachments attachments)
{
    leaveLesson();
    m_own.scenario = std::move(scenario);
    m_own.attachments = std::move(attachments);
    m_own.path = path;
    m_own.fileDigest = digestOf(path);
    m_own.history.clear();
    announceSheet();
}

void Document::restore(Scenario scenario, const QString& path, Attachments attachments, const QByteArray& fileDigest)
{
    reset(std::move(scenario), path, std::move(attachments));
    if (!fileDigest.isEmpty())
        m_own.fileDigest = fileDigest;
    m_own.history.resetClean();
}

void Document::saveAs(const QString& path)
{
    writeAtomically(toPath(path), scenarioText(scenario(), attachments()));
    shown().path = path;
    shown().fileDigest = digestOf(path);
    history().setClean();
    Q_EMIT pathChanged();
}

void Document::showLesson(Scenario scenario, std::shared_ptr<const Challenge> challenge)
{
    m_challenge = std::move(challenge);
    if (m_lesson) {
        edit(std::move(scenario), tr("Follow the lesson"));
    } else {
        m_lesson = std::make_unique<Sheet>(std::move(scenario));
        m_histories.addStack(&m_lesson->history);
        announceSheet();
    }
    if (m_challenge)
        history().clear();
}

void Document::leaveLesson()
{
    m_challenge.reset();
    if (const std::unique_ptr<Sheet> lesson = std::move(m_lesson)) {
        announceSheet();
        Q_EMIT lessonLeft();
    }
}

void Document::announceSheet()
{
    m_histories.setActiveStack(&history());
    Q_EMIT replaced();
    Q_EMIT scenarioChanged();
    Q_EMIT attachmentsChanged();
    Q_EMIT pathChanged();
}

} // namespace shardscope
