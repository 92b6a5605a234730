#pragma once

#include "core/base/input_error.h"
#include "core/presets/attachments.h"
#include "widgets/basics/latest_job.h"
#include "widgets/canvas/panel_figure.h"
#include "widgets/report/handout.h"

namespace shardscope {

class Document;
class FigureView;
class FileWriter;
struct FigureOrigin;

/// Exports figures and the report, and keeps each figure's style in the document.
class FileExports final : public QObject {
    Q_OBJECT

public:
    FileExports(Document& document, FileWriter& writer);

    void exportFigureOf(FigureView& view);
    /// A figure of the scenario's step, to stand beside another. Throws InputError.
    PanelFigure::Panel panelOf(const JsonNode& kind) const;
    void exportReport();
    /// Of the lessons, or without any of the scenario.
    void exportWebPage(const std::optional<Course>& course);
    void exportWorksheet(const Course& course, Answers answers);

Q_SIGNALS:
    void noted(const shardscope::Warnings& notes);
    void failed(const QString& message);

private:
    void writeHandout(const QString& suggestion, const QString& filter,
                      const std::function<void(const std::filesystem::path&)>& write);

    void writeInBackground(const Figure& figure, const QString& path, const FigureFlags& flags);
    void keepFlags(const FigureOrigin& origin, FigureFlags flags);

    Document& m_document;
    FileWriter& m_writer;
    FigureFlags m_lastLook; ///< which a figure with no saved style starts from
    LatestJob m_reportJob;
};

} // namespace shardscope
