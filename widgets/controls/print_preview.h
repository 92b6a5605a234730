#pragma once

#include "widgets/export/exported_figure.h"

#include <QWidget>

namespace shardscope {

/// A print as it will be written, on a backing that shows what is transparent.
class PrintPreview final : public QWidget {
    Q_OBJECT

public:
    explicit PrintPreview(QWidget* parent = nullptr);

    void setPrint(std::shared_ptr<ExportedFigure> print);
    QSize sizeHint() const override { return {640, 460}; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::shared_ptr<ExportedFigure> m_print;
};

} // namespace shardscope
