#include "app/document/file_exports.h"

#include "app/dialogs/export_dialog.h"
#include "app/document/document.h"
#include "app/document/file_writer.h"
#include "core/base/ranges.h"
#include "core/syntax/json_node.h"
#include "widgets/report/report.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QFileInfo>

namespace shardscope {
namespace {

/// What the figures of one paper share.
constexpr auto lookFlags = std::to_array<std::string_view>(
    {"--font", "--font-size", "--size", "--dpi", "--palette", "--no-title", "--transparent"});

QString filterFor(ExportFormat format)
{
    return QStringLiteral("%1 (*.%2)").arg(toQt(labelOf(format)), toQt(keyOf(format)));
}

} // namespace

FileExports::FileExports(Document& document, FileWriter& writer) : m_document(document), m_writer(writer)
{
    connect(&m_reportJob, &LatestJob::failed, this, &FileExports::failed);
}

void FileExports::exportFigureOf(FigureView& view)
{
    const FigureOrigin origin = view.origin();
    const QString kind = toQt(origin.kind);
    if (view.figure().isEmpty()) {
        Q_EMIT failed(tr("The %1 figure is empty, so there is nothing to export.").arg(kind));
        return;
    }
    const FigureFlags saved = origin.hasCommand ? m_document.attachments().flagsOf(origin.kind) : FigureFlags();
    ExportDialog dialog(view, saved.empty() ? m_lastLook : saved,
                        m_document.path().isEmpty() ? QStringLiteral("scenario.json") : m_document.path(),
                        origin.isOfScenario ? PanelMaker(std::bind_front(&FileExports::panelOf, this)) : nullptr,
                        view.window());
    connect(&dialog, &ExportDialog::copied, this, [&] { keepFlags(origin, dialog.flags()); });

    QString path;
    while (path.isEmpty()) {
        if (dialog.exec() != QDialog::Accepted)
            return;
        QStringList filters;
        for (const ExportFormat format : allOf<ExportFormat>())
            filters.insert(format == dialog.format() ? 0 : filters.size(), filterFor(format));
        path = m_writer.askWhereToWrite(dialog.windowTitle(), kind, filters);
    }
    keepFlags(origin, dialog.flags());
    writeInBackground(dialog.figure(), path, dialog.flags());
}

PanelFigure::Panel FileExports::panelOf(const JsonNode& kind) const
{
    const StepFigure& named =
        stepFigures()[kind.choice(mapped(stepFigures(), [](const StepFigure& one) { return EnumName{one.key, {}}; }))];
    const FigureFlags saved = m_document.attachments().flagsOf(named.key);
    return {named.make(Evaluation(m_document.scenario()), saved), saved};
}

void FileExports::writeInBackground(const Figure& figure, const QString& path, const FigureFlags& flags)
{
    PreparedExport prepared;
    try {
        prepared = prepareExport(figure, toPath(path), flags);
    } catch (const std::runtime_error& error) {
        Q_EMIT failed(toQt(error.what()));
        return;
    }
    // Each has a job of its own, so that none takes the place of another.
    auto* job = new LatestJob;
    job->setParent(this);
    connect(job, &LatestJob::failed, this, &FileExports::failed);
    job->start(
        tr("Writing %1").arg(QFileInfo(path).fileName()),
        [this, path, own = std::move(prepared)](LatestJob::Control&) {
            own.write();
            return [this, path, notes = own.warnings] { m_writer.write(path, [&] { Q_EMIT noted(notes); }); };
        },
        LatestJob::OnCancel::Deliver);
    connect(job, &LatestJob::runningChanged, job, &QObject::deleteLater);
}

void FileExports::keepFlags(const FigureOrigin& origin, FigureFlags flags)
{
    m_lastLook = flags;
    std::erase_if(m_lastLook, [](const auto& flag) { return !hasItem(lookFlags, flag.first); });
    if (!origin.hasCommand)
        return;
    // What chooses among the runs of a file means nothing to the scenario.
    std::erase_if(flags, [&](const auto& flag) { return !origin.isOfScenario && !isStyleFlag(flag.first); });
    Attachments attachments = m_document.attachments();
    if (flags.empty())
        attachments.figures.erase(origin.kind);
    else
        attachments.figures[origin.kind] = std::move(flags);
    m_document.edit(std::move(attachments), tr("Style the %1 figure").arg(toQt(origin.kind)));
}

void FileExports::writeHandout(const QString& suggestion, const QString& filter,
                               const std::function<void(const std::filesystem::path&)>& write)
{
    const QString path = m_writer.askWhereToWrite(tr("Hand out"), suggestion, {filter});
    m_writer.write(path, [&] { write(toPath(path)); });
}

void FileExports::exportWebPage(const std::optional<Course>& course)
{
    writeHandout(QStringLiteral("page.html"), tr("Web page (*.html)"), [&](const std::filesystem::path& path) {
        if (course)
            shardscope::exportWebPage(*course, path);
        else
            shardscope::exportWebPage(m_document.scenario(), path);
    });
}

void FileExports::exportWorksheet(const Course& course, Answers answers)
{
    writeHandout(answers == Answers::Given ? QStringLiteral("key.pdf") : QStringLiteral("worksheet.pdf"),
                 filterFor(ExportFormat::Pdf),
                 [&](const std::filesystem::path& path) { shardscope::exportWorksheet(course, answers, path); });
}

void FileExports::exportReport()
{
    const QString path =
        m_writer.askWhereToWrite(tr("Export a report"), QStringLiteral("report.pdf"), {filterFor(ExportFormat::Pdf)});
    if (path.isEmpty())
        return;
    m_reportJob.start(
        tr("Simulating for the report"), [this, path, scenario = m_document.scenario(),
                                          attachments = m_document.attachments()](LatestJob::Control& control) {
            return [this, path, report = reportOn(scenario, attachments, control.stop)] {
                m_writer.write(path, [&] { Q_EMIT noted(shardscope::exportReport(report, toPath(path))); });
            };
        });
}

} // namespace shardscope
