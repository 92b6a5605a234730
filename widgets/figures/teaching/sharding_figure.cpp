#include "widgets/figures/teaching/sharding_figure.h"

#include "core/syntax/csv.h"
#include "widgets/canvas/plot_labels.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/figures/teaching/tensor_blocks.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double captionLine = 13;
/// Below this the store goes under the operation.
constexpr double leastWidthSideBySide = 620;

std::vector<const ShardedTensor*> tensorsOf(const ShardingStep& step)
{
    std::vector<const ShardedTensor*> tensors =
        mapped(step.inputs, [](const ShardedTensor& tensor) { return &tensor; });
    tensors.push_back(&step.output);
    return tensors;
}

void paintLine(QPainter& painter, QRectF& line, const QString& text, const QFont& font, const QColor& color,
               Qt::AlignmentFlag side = Qt::AlignHCenter)
{
    painter.setFont(font);
    painter.setPen(color);
    paintText(painter, line, side, elided(text, font, line.width()));
    line.translate(0, line.height());
}

void paintHeader(QPainter& painter, QRectF box, const ShardedTensor& tensor, const QString& note, const Theme& theme)
{
    QRectF line(box.topLeft(), QSizeF(box.width(), captionLine));
    paintLine(painter, line, toQt(tensor.name) + note, theme.font(11, true), theme.text);
    paintLine(painter, line, toQt(describeShape(tensor.rows.size, tensor.columns.size)), theme.font(10), theme.text);
    painter.setPen(theme.muted);
    painter.drawText(QRectF(line.topLeft(), box.bottomRight()), Qt::AlignHCenter | Qt::TextWordWrap,
                     toQt(describeCuts(tensor)));
}

bool takesFrom(const ShardingStep& step, const ShownGpu& taker, const ShownGpu& giver)
{
    if (giver.stage != step.inputs.front().stage || taker.stage != step.output.stage)
        return false;
    if (giver.stage != taker.stage)
        return giver.index == taker.index;
    const Cut& group = step.group;
    const auto groupOf = [&](const ShownGpu& gpu) { return gpu.index - group.partOf(gpu.index) * group.stride; };
    return groupOf(taker) == groupOf(giver) &&
           (step.kind != TimeCategory::SendRecv ||
            group.partOf(taker.index) == (group.partOf(giver.index) + 1) % group.parts);
}

} // namespace

QString ShardingFigure::titleOf(int frame) const
{
    const ShardingStep& one = m_sharding->steps[frame];
    return QStringLiteral("%1 of %2. %3").arg(frame + 1).arg(frameCount()).arg(toQt(one.title()));
}

QString ShardingFigure::subtitle() const
{
    return toQt(m_sharding->caption);
}

QString ShardingFigure::sentenceOf(int frame) const
{
    return toQt(m_sharding->steps[frame].sentence);
}

Fill ShardingFigure::fillOfFrame(int frame, const Theme& theme) const
{
    return {isTransfer(m_sharding->steps[frame].kind) ? theme.text : theme.faded(theme.muted, 0.6)};
}

std::vector<LegendEntry> ShardingFigure::legend(const Theme& theme) const
{
    std::vector entries{swatchOf(QStringLiteral("On other GPUs"), fillOfUnheld(theme))};
    const auto hasTerms = [](const ShardingStep& one) {
        return !one.output.summands.empty() || !one.inputs.front().summands.empty();
    };
    // On the screen the legend holds still from one operation to the next.
    if (theme.isForExport ? hasTerms(step()) : std::ranges::any_of(m_sharding->steps, hasTerms))
        entries.push_back(swatchOf(QStringLiteral("One term of a sum"), fillOfTerm(theme.muted, theme)));
    entries.push_back(
        {QStringLiteral("A colour is a GPU. Slanted bands are copies."), theme.muted, LegendEntry::Symbol::None});
    return entries;
}

double ShardingFigure::exportHeightAt(double width) const
{
    const auto rows = [](const auto& items, double each) { return each * static_cast<double>(items.size()); };
    if (!m_sharding)
        return 300;
    const double operation = 90 + rows(m_sharding->gpus, 66);
    const double stored = 60 + rows(m_sharding->matrices, 36);
    return width >= leastWidthSideBySide ? 130 + std::max(operation, stored) : 220 + operation + stored;
}

void ShardingFigure::paintFrame(QPainter& painter, QRectF area, const Theme& theme)
{
    constexpr double gap = 20;
    TensorBlocks blocks(painter, *m_sharding, theme);
    QRectF operation = area;
    QRectF stored = area;
    painter.setPen(QPen(theme.grid, 1));
    if (area.width() + gap >= leastWidthSideBySide || area.width() > 1.5 * area.height()) {
        stored.setLeft(area.right() - std::clamp(0.37 * area.width(), 0.0, 400.0));
        operation.setRight(stored.left() - gap);
        painter.drawLine(QLineF(stored.topLeft(), stored.bottomLeft()).translated(-gap / 2, 0));
    } else {
        stored.setTop(area.top() + 0.6 * area.height());
        operation.setBottom(stored.top() - gap);
        painter.drawLine(QLineF(stored.topLeft(), stored.topRight()).translated(0, -gap / 2));
    }
    paintOperation(painter, operation, blocks, theme);
    paintStored(painter, stored, blocks, theme);
}

void ShardingFigure::paintOperation(QPainter& painter, QRectF area, TensorBlocks& blocks, const Theme& theme)
{
    constexpr double headerHeight = 4 * captionLine + 2;
    constexpr double footerHeight = 2 * captionLine;
    const double signWidth = isTransfer(step().kind) ? std::min(70.0, area.width() / 6) : 22;
    const std::vector<ShownGpu>& gpus = m_sharding->gpus;
    const std::vector<const ShardedTensor*> tensors = tensorsOf(step());
    const double labelWidth = std::min(0.2 * area.width(), 84.0);
    const double columnWidth = (area.width() - labelWidth) / static_cast<double>(tensors.size());
    const double rowHeight =
        std::clamp((area.height() - headerHeight - footerHeight) / static_cast<double>(gpus.size()), 8.0, 120.0);
    const auto topOf = [&](std::size_t row) {
        return area.top() + headerHeight + rowHeight * static_cast<double>(row);
    };

    std::vector<std::vector<QRectF>> places(gpus.size());
    for (std::size_t column = 0; column < tensors.size(); ++column) {
        const ShardedTensor& tensor = *tensors[column];
        const double left = area.left() + labelWidth + columnWidth * static_cast<double>(column);
        const QString when = column == 0 ? QStringLiteral(", before") : QStringLiteral(", after");
        paintHeader(painter, {left, area.top(), columnWidth, headerHeight}, tensor,
                    tensor.isTransposed   ? QStringLiteral("ᵀ")
                    : tensors.size() == 2 ? when
                                          : QString(),
                    theme);
        for (std::size_t row = 0; row < gpus.size(); ++row) {
            const QRectF cell(left + signWidth / 2, topOf(row) + 3, columnWidth - signWidth, rowHeight - 6);
            const QRectF block = places[row].emplace_back(TensorBlocks::placeOf(tensor, tensors, cell));
            blocks.paintPart(block, tensor, gpus[row]);
            addTip(block, describeTensor(tensor));
        }
        QRectF line(left, topOf(gpus.size()), columnWidth, captionLine);
        paintLine(painter, line, toQt(describeShape(tensor.rows.own(), tensor.columns.own())), theme.font(10),
                  theme.text);
        paintLine(painter, line, toQt(formatBytes(tensor.ownBytes())), theme.font(10), theme.text);
    }
    for (std::size_t row = 0; row < gpus.size(); ++row) {
        const bool hasPlace = rowHeight >= 3 * captionLine;
        QRectF line(area.left() + 10, topOf(row) + rowHeight / 2 - (hasPlace ? 1.5 : 0.5) * captionLine,
                    labelWidth - 10, captionLine);
        paintFill(painter, {area.left(), topOf(row) + 3, 5, rowHeight - 6}, blocks.fillOf(gpus[row]));
        addTip(line, toQt(gpus[row].place));
        paintLine(painter, line, QStringLiteral("GPU %1").arg(gpus[row].rank), theme.font(11, true), theme.text,
                  Qt::AlignLeft);
        painter.setFont(theme.font(10));
        painter.setPen(theme.muted);
        if (hasPlace)
            painter.drawText(
                line.adjusted(0, 0, 0, captionLine), Qt::TextWordWrap,
                toQt(gpus[row].place).replace(' ', u'\u00a0').replace(QStringLiteral(",\u00a0"), QStringLiteral(", ")));
    }
    QRectF line(area.left(), area.top() + captionLine, labelWidth, captionLine);
    paintLine(painter, line, QStringLiteral("Whole"), theme.font(10), theme.muted, Qt::AlignLeft);
    line.moveTop(topOf(gpus.size()));
    paintLine(painter, line, QStringLiteral("On each GPU"), theme.font(10), theme.muted, Qt::AlignLeft);
    paintSigns(painter, places, theme);
}

void ShardingFigure::paintSigns(QPainter& painter, const std::vector<std::vector<QRectF>>& places,
                                const Theme& theme) const
{
    const std::vector<ShownGpu>& gpus = m_sharding->gpus;
    const auto wayBetween = [](QRectF from, QRectF to) {
        return QLineF(from.right() + 4, from.center().y(), to.left() - 4, to.center().y());
    };
    painter.setFont(theme.font(14));
    for (std::size_t row = 0; row < gpus.size(); ++row) {
        const std::vector<QRectF>& own = places[row];
        painter.setPen(QPen(theme.text, 1));
        for (std::size_t other = 0; isTransfer(step().kind) && other < gpus.size(); ++other) {
            if (const QLineF way = wayBetween(places[other].front(), own.back());
                takesFrom(step(), gpus[row], gpus[other])) {
                painter.drawLine(way);
                paintArrowHead(painter, way.p1(), way.p2());
            }
        }
        for (std::size_t index = 1;
             !isTransfer(step().kind) && gpus[row].stage == step().output.stage && index < own.size(); ++index) {
            const bool isLast = index + 1 == own.size();
            const QPointF middle = wayBetween(own[index - 1], own[index]).center();
            paintText(painter, {middle - QPointF(10, 10), QSizeF(20, 20)}, Qt::AlignHCenter,
                      toQt(step().multiplies ? isLast ? "=" : "×"
                           : isLast          ? "→"
                                             : "+"));
        }
    }
}

void ShardingFigure::paintStored(QPainter& painter, QRectF area, TensorBlocks& blocks, const Theme& theme)
{
    constexpr std::array<std::string_view, storedUses.size()> headings{"Weights", "Gradients", "Optimizer",
                                                                       "Kept input"};
    const std::vector<StoredMatrix>& matrices = m_sharding->matrices;
    const double labelWidth = std::min(0.24 * area.width(), 84.0);
    const double columnWidth = (area.width() - labelWidth) / storedUses.size();
    const double rowHeight =
        std::clamp((area.height() - 4 * captionLine - 4) / static_cast<double>(matrices.size()), 4.0, 76.0);
    const QFont small = theme.font(textWidth(QStringLiteral("Kept input"), theme.font(10)) < columnWidth ? 10 : 9);
    const auto topOf = [&](std::size_t row) {
        return area.top() + 2 * captionLine + 2 + rowHeight * static_cast<double>(row);
    };
    QRectF line(area.topLeft(), QSizeF(area.width(), captionLine));
    paintLine(painter, line, QStringLiteral("What these GPUs store of the layer"), theme.font(11, true), theme.text,
              Qt::AlignLeft);

    for (std::size_t row = 0; row < matrices.size(); ++row) {
        const bool isInUse = std::cmp_equal(row, step().matrix);
        if (isInUse)
            painter.fillRect(QRectF(area.left() - 3, topOf(row), area.width() + 3, rowHeight),
                             theme.faded(theme.accent, 0.14));
        painter.setFont(small);
        painter.setPen(isInUse ? theme.text : theme.muted);
        const QString name = toQt(matrices[row].name);
        painter.drawText(QRectF(area.left(), topOf(row), labelWidth, rowHeight), Qt::AlignVCenter | Qt::TextWordWrap,
                         wrappedHeight(name, small, labelWidth) <= rowHeight ? name : elided(name, small, labelWidth));
    }
    for (std::size_t column = 0; column < storedUses.size(); ++column) {
        const MemoryUse use = storedUses[column];
        const double left = area.left() + labelWidth + columnWidth * static_cast<double>(column);
        std::vector<const ShardedTensor*> tensors;
        for (const StoredMatrix& matrix : matrices) {
            if (const std::optional<ShardedTensor>& tensor = matrix.tensors[use])
                tensors.push_back(&*tensor);
        }
        for (std::size_t row = 0; row < matrices.size(); ++row) {
            if (const std::optional<ShardedTensor>& tensor = matrices[row].tensors[use]) {
                const QRectF block =
                    TensorBlocks::placeOf(*tensor, tensors, {left + 3, topOf(row) + 2, columnWidth - 6, rowHeight - 4});
                blocks.paintWhole(block, *tensor);
                addTip(block, toQt(matrices[row].name) + QStringLiteral(". ") + describeTensor(*tensor));
            }
        }
        line = QRectF(left, area.top() + captionLine + 1, columnWidth, captionLine);
        paintLine(painter, line, toQt(headings[column]), small, theme.text);
        line.moveTop(topOf(matrices.size()) + 1);
        paintLine(painter, line, toQt(formatBytes(m_sharding->storedBytes[use])), small, theme.text);
    }
    line = QRectF(area.left(), topOf(matrices.size()) + 1 + captionLine, area.width(), captionLine);
    paintLine(painter, line, QStringLiteral("on each GPU, with norms and all else that is kept"), small, theme.muted,
              Qt::AlignRight);
}

void ShardingFigure::writeCsv(std::ostream& out) const
{
    CsvWriter csv(out);
    csv.header({"operation", "title", "start_s", "end_s", "transfer_bytes", "tensor", "is_output", "rows", "columns",
                "cuts", "rows_per_gpu", "columns_per_gpu", "bytes_per_gpu"});
    for (int number = 0; const ShardingStep& one : m_sharding->steps) {
        ++number;
        for (const ShardedTensor* tensor : tensorsOf(one)) {
            csv.number(number).text(one.title()).number(toSeconds(one.time.start)).number(toSeconds(one.time.end));
            csv.number(one.bytes).text(tensor->name).number(tensor == &one.output ? 1 : 0);
            csv.number(tensor->rows.size).number(tensor->columns.size).text(describeCuts(*tensor));
            csv.number(tensor->rows.own()).number(tensor->columns.own()).number(tensor->ownBytes()).endRow();
        }
    }
}

std::unique_ptr<Figure> ShardingFigure::copyForExport() const
{
    auto copy = std::make_unique<ShardingFigure>(m_sharding);
    copy->setFrame(frame());
    return copy;
}

FigureFlags ShardingFigure::shownFlags() const
{
    return {{"--layer", std::to_string(m_sharding->layer)}, {"--operation", std::to_string(frame() + 1)}};
}

} // namespace shardscope
