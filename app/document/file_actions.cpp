#include "app/document/file_actions.h"

#include "app/document/document.h"
#include "app/document/file_writer.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/huggingface/families.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/formats.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/runs/sources.h"
#include "core/syntax/text_file.h"
#include "widgets/controls/column_dialog.h"
#include "widgets/theme/qt_text.h"

#include <QAbstractButton>
#include <QApplication>
#include <QFileDialog>
#include <QInputDialog>
#include <QMessageBox>
#include <QScopeGuard>
#include <QScopedValueRollback>
#include <QSettings>

#include <fmt/format.h>

#include <utility>

namespace shardscope {
namespace {

constexpr const char* recentKey = "files/recent";
constexpr qsizetype mostRecent = 10;

QString absolute(const QString& path)
{
    return QDir::cleanPath(QFileInfo(path).absoluteFilePath());
}

bool isProfiles(const Input& input)
{
    return kindOf(input.contents) == "profiles";
}

/// Moves all the runs into one table, since the inputs are copied later on. A file is known by its whole path.
std::shared_ptr<RunTable> takeRunsOf(std::vector<Input>& inputs)
{
    auto all = std::make_shared<RunTable>();
    for (Input& input : inputs) {
        RunTable* table = runsIn(input);
        if (table == nullptr)
            continue;
        if (table->runs.empty())
            input.warnings.push_back(located(input.path, {}, "holds no runs"));
        if (toQt(input.path) != absolute(toQt(input.path)))
            changeSources(*table, [](RunSource& source) { source.path = absolute(toQt(source.path)).toStdString(); });
        appendRuns(*all, std::exchange(*table, {}));
    }
    return all;
}

/// With the output of nccl-tests, the files go to the calibration's dialog, which takes any number of logs.
void requireNoneDropped(std::span<const Input> inputs)
{
    if (std::ranges::none_of(inputs, holds<CollectiveTests>))
        requireOneOfEachPart(inputs);
}

void noteLogs(std::span<const Input> inputs, const Scenario& scenario, Warnings& notes)
{
    const auto last = std::find_if(inputs.rbegin(), inputs.rend(), holds<RunConfig>);
    if (last == inputs.rend())
        return;
    const auto& log = std::get<RunConfig>(last->contents);
    if (log.logged)
        notes.push_back(fmt::format(
            "the log has {}. {}File > Calibrate fits to it", describeLogged(*log.logged),
            log.cluster
                ? ""
                : fmt::format("It does not say on which GPUs, so check that {} is right; ", scenario.cluster.name)));
}

} // namespace

FileActions::FileActions(Document& document, FileWriter& writer, QSettings& settings, QWidget* window)
    : m_document(document), m_writer(writer), m_settings(settings), m_window(window)
{
    connect(&m_job, &LatestJob::failed, this, [this](const QString& message) { reportFailure(message); });
    connect(&m_job, &LatestJob::runningChanged, this, &FileActions::readNext);
}

void FileActions::open(const std::vector<std::string>& paths)
{
    if (!paths.empty())
        enqueue({paths});
}

void FileActions::enqueue(Opening opening)
{
    m_waiting.push_back(std::move(opening));
    readNext();
}

void FileActions::readNext()
{
    if (m_job.isRunning() || m_isAsking || m_waiting.empty())
        return;
    const Opening opening = std::move(m_waiting.front());
    m_waiting.pop_front();
    m_job.start(tr("Reading"), [this, opening](LatestJob::Control& control) -> std::function<void()> {
        const std::map<std::string, ColumnMap>& columns = opening.columns;
        try {
            const auto inputs = std::make_shared<std::vector<Input>>(readInputs(
                opening.paths,
                [&](const std::string& path) {
                    return ReadHints{columns.contains(path) ? columns.at(path) : ColumnMap(), opening.family,
                                     opening.values};
                },
                control.progress()));
            requireNoneDropped(*inputs);
            return
                [this, inputs, runs = takeRunsOf(*inputs), opening] { applyInputs(std::move(*inputs), runs, opening); };
        } catch (const UnknownColumns& table) {
            if (columns.contains(table.file()) || table.glimpse().header.empty())
                throw;
            return [this, table, opening] { askForColumns(table, opening); };
        } catch (const MissingValue& missing) {
            return [this, missing, opening] { offerToAskFor(missing, opening); };
        } catch (const UnknownFamily& config) {
            return [this, config, opening] {
                reportFailure(
                    toQt(located(config.file(), {}, config.cause())) + '.',
                    {tr("Read it as another family…"), [this, config, opening] { askForFamily(config, opening); }});
            };
        }
    });
}

void FileActions::reportFailure(const QString& message, const MessageBar::Offer& offer)
{
    const Warnings earlier = m_waiting.empty() ? std::exchange(m_failures, {}) : m_failures;
    if (!m_waiting.empty())
        m_failures.push_back(message.toStdString());
    Q_EMIT failed(earlier.empty() ? message : toQt(joined(earlier, "\n")) + '\n' + message, offer);
}

void FileActions::askForColumns(const UnknownColumns& table, Opening opening)
{
    auto* dialog = new ColumnDialog(QFileInfo(toQt(table.file())).fileName(), table.glimpse(), m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this,
            [this, dialog, file = table.file(), again = std::move(opening)]() mutable {
                again.columns[file] = dialog->columns();
                enqueue(again);
            });
    dialog->open();
}

void FileActions::askForFamily(const UnknownFamily& config, Opening opening)
{
    auto* dialog = new QInputDialog(m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Read as another family"));
    dialog->setLabelText(tr("What this family lacks is left out, so time and memory may be wrong."));
    QStringList families;
    for (const std::string& name : familyNames())
        families << toQt(name);
    dialog->setComboBoxItems(families);
    dialog->setTextValue(toQt(config.nearest()));
    connect(dialog, &QInputDialog::textValueSelected, this,
            [this, again = std::move(opening)](const QString& family) mutable {
                again.family = family.toStdString();
                enqueue(again);
            });
    dialog->open();
}

void FileActions::offerToAskFor(const MissingValue& missing, const Opening& opening)
{
    const auto ask = [this, missing, opening] {
        auto* dialog = new QInputDialog(m_window);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setWindowTitle(tr("A value that the file leaves open"));
        dialog->setLabelText(toQt(missing.name()));
        connect(dialog, &QInputDialog::textValueSelected, this,
                [this, name = missing.name(), again = opening](const QString& value) mutable {
                    again.values[name] = value.toStdString();
                    enqueue(again);
                });
        dialog->open();
    };
    reportFailure(toQt(missing.cause()) + '.', {tr("Give %1…").arg(toQt(missing.name())), ask});
}

bool FileActions::mayReplace(Opening opening)
{
    const Document::Sheet& work = m_document.own();
    if (!m_document.isModified() || opening.givenUp == std::pair(work.scenario, work.attachments))
        return true;
    const QScopedValueRollback asking(m_isAsking, true);
    if (confirmDiscard()) {
        opening.givenUp.emplace(work.scenario, work.attachments);
        m_waiting.push_front(std::move(opening));
    }
    return false;
}

void FileActions::applyInputs(std::vector<Input> inputs, const std::shared_ptr<RunTable>& runs, Opening opening)
{
    // A scenario comes first, so that a model or a cluster opened with it changes it.
    const bool hasScenario = std::stable_partition(inputs.begin(), inputs.end(), holds<Scenario>) != inputs.begin();
    const Input* whole = hasScenario ? &inputs.front() : nullptr;
    try {
        if (whole != nullptr && !opening.evenIfInvalid)
            requireValid(std::get<Scenario>(whole->contents), whole->path);
    } catch (const InputError& error) {
        opening.evenIfInvalid = true;
        reportFailure(toQt(error.what()), {tr("Open it to fix it"), [this, opening] { enqueue(opening); }});
        return;
    }
    if (whole != nullptr && !mayReplace(opening))
        return;

    Scenario scenario;
    Warnings notes = m_failures;
    try {
        for (const Input& input : inputs) {
            // The Profiles tab lists its own.
            if (!isProfiles(input))
                append(notes, input.warnings);
        }
        scenario = m_opener.open(m_document.own().scenario, inputs, notes);
    } catch (const MissingValue& missing) {
        offerToAskFor(missing, opening);
        return;
    } catch (const InputError& error) {
        reportFailure(toQt(error.what()));
        return;
    }
    if (m_waiting.empty())
        m_failures.clear();

    m_document.leaveLesson();
    if (whole != nullptr)
        m_document.reset(std::get<Scenario>(whole->contents), absolute(toQt(whole->path)), whole->attachments);
    const bool changes = whole != nullptr || scenario != m_document.scenario();
    noteLogs(inputs, scenario, notes);
    m_document.edit(std::move(scenario), tr("Open %1").arg(QFileInfo(absolute(toQt(inputs.back().path))).fileName()));
    if (const Input* log = firstWhere(inputs, holds<RunConfig>))
        m_document.setLog(std::get<RunConfig>(log->contents));
    Q_EMIT opened(notes);
    if (!runs->runs.empty())
        Q_EMIT runsOpened(runs);
    announce(inputs, changes);
}

void FileActions::announce(const std::vector<Input>& inputs, bool changedScenario)
{
    QStringList measurements;
    for (const Input& input : inputs) {
        remember(absolute(toQt(input.path)));
        if (const auto* log = std::get_if<RunConfig>(&input.contents);
            holds<CollectiveTests>(input) || (log != nullptr && log->logged))
            measurements << absolute(toQt(input.path));
        if (holds<StudyText>(input))
            Q_EMIT studyOpened(absolute(toQt(input.path)));
        else if (holds<LessonText>(input))
            Q_EMIT lessonOpened(absolute(toQt(input.path)));
        else if (const auto* measured = std::get_if<MeasuredTable>(&input.contents))
            Q_EMIT runsOpened(
                std::make_shared<RunTable>(runTableOf(*measured, absolute(toQt(input.path)).toStdString())));
        else if (const auto* trace = std::get_if<Trace>(&input.contents))
            Q_EMIT traceOpened(*trace, changedScenario);
        else if (isProfiles(input))
            Q_EMIT profilesOpened(std::get<Model>(input.contents), input.warnings);
    }
    if (std::ranges::any_of(inputs, holds<CollectiveTests>))
        Q_EMIT collectivesOpened(measurements);
}

void FileActions::startOver()
{
    if (!confirmDiscard())
        return;
    m_opener = {};
    m_document.reset(exampleScenario(), {});
    Q_EMIT opened({});
}

void FileActions::chooseFiles()
{
    open(toStd(QFileDialog::getOpenFileNames(
        m_window, tr("Open"), m_writer.lastFolder(),
        tr("Scenarios and their parts, results, studies, lessons, traces and logs (%1);;All files (*)")
            .arg(toQt(filePatterns())))));
}

void FileActions::chooseFolder()
{
    if (const QString folder = QFileDialog::getExistingDirectory(
            m_window, tr("Open a folder of layer profiles, results, benchmarks or traces"), m_writer.lastFolder());
        !folder.isEmpty())
        open({folder.toStdString()});
}

void FileActions::saveRuns(const std::shared_ptr<const RunTable>& table)
{
    const QString path =
        m_writer.askWhereToWrite(tr("Save the results"), QStringLiteral("search.csv"), {tr("Runs (*.csv)")});
    m_writer.write(path, [&] {
        writeAtomically(toPath(path), [&](std::ostream& out) { writeRunCsv(out, *table); });
        remember(path);
    });
}

bool FileActions::save()
{
    const QString path = m_document.path();
    if (path.isEmpty())
        return saveAs();
    if (m_document.hasFileChanged()) {
        QMessageBox question(QMessageBox::Warning, tr("The file has changed"),
                             tr("Another program has changed %1 since it was opened.").arg(QFileInfo(path).fileName()),
                             QMessageBox::Save | QMessageBox::Yes | QMessageBox::Cancel, m_window);
        question.setTextFormat(Qt::PlainText);
        question.button(QMessageBox::Save)->setText(tr("Save &As…"));
        question.button(QMessageBox::Yes)->setText(tr("&Replace It"));
        question.setDefaultButton(QMessageBox::Save);
        if (const int answer = question.exec(); answer != QMessageBox::Yes)
            return answer == QMessageBox::Save && saveAs();
    }
    return m_writer.write(path, [&] { m_document.saveAs(path); });
}

bool FileActions::saveAs()
{
    const QString suggestion = m_document.path().isEmpty() ? QStringLiteral("scenario.json") : m_document.path();
    const QString path = m_writer.askWhereToWrite(tr("Save the scenario"), suggestion, {tr("Scenario (*.json)")});
    return m_writer.write(path, [&] {
        m_document.saveAs(path);
        remember(path);
    });
}

bool FileActions::confirmDiscard()
{
    if (!m_document.isModified())
        return true;
    // The question is about the user's own work, so that is put on show.
    m_document.leaveLesson();
    const QMessageBox::StandardButton answer =
        QMessageBox::question(m_window, tr("Unsaved changes"), tr("Save the changes to this scenario?"),
                              QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

QStringList FileActions::recentPaths() const
{
    return m_settings.value(recentKey).toStringList();
}

void FileActions::remember(const QString& path)
{
    QStringList recent = recentPaths();
    recent.removeAll(path);
    recent.prepend(path);
    m_settings.setValue(recentKey, recent.mid(0, mostRecent));
    m_writer.rememberFolderOf(path);
}

} // namespace shardscope
