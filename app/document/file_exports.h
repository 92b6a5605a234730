#pragma once

#include "core/base/input_error.h"
#include "core/presets/attachments.h"
#include "widgets/basics/latest_job.h"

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
    void exportReport();

Q_SIGNALS:
    void noted(const shardscope::Warnings& notes);
    void failed(const QString& message);

private:
    void keepFlags(const FigureOrigin& origin, FigureFlags flags);

    Document& m_document;
    FileWriter& m_writer;
    FigureFlags m_lastLook; ///< which a figure with no saved style starts from
    LatestJob m_reportJob;
};

} // namespace shardscope
