#include "widgets/figures/teaching/collective_figure.h"

#include "core/syntax/csv.h"
#include "widgets/canvas/plot_labels.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/figures/teaching/tensor_blocks.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>
#include <QPainterPath>

namespace shardscope {
namespace {

constexpr double rankLine = 16;
constexpr double arcRoom = 44;

QPen penOf(LinkReach reach, const Theme& theme)
{
    return reach == LinkReach::Inside ? QPen(theme.text, 1.4) : QPen(theme.danger, 1.8, Qt::DashLine, Qt::FlatCap);
}

} // namespace

QRectF CollectiveFigure::Grid::columnOf(int rank) const
{
    const double width = area.width() / ranks;
    return {area.left() + rank * width, area.top(), width, area.height()};
}

QRectF CollectiveFigure::Grid::cellOf(int rank, int place) const
{
    const QRectF column = columnOf(rank);
    const double height = area.height() / ranks;
    QRectF cell(0, 0, std::min(0.56 * column.width(), 130.0), height - std::min(5.0, 0.15 * height));
    cell.moveCenter({column.center().x(), area.top() + (place + 0.5) * height});
    return cell;
}

bool CollectiveFigure::sums() const
{
    return isAnyOf(m_play->kind,
                   {CollectiveKind::RingAllReduce, CollectiveKind::TreeAllReduce, CollectiveKind::ReduceScatter});
}

bool CollectiveFigure::isRing() const
{
    return !isAnyOf(m_play->kind, {CollectiveKind::TreeAllReduce, CollectiveKind::AllToAll});
}

QColor CollectiveFigure::colorOfRank(int rank, const Theme& theme) const
{
    constexpr int distinctColours = 9;
    return m_play->ranks() <= distinctColours ? categoryColor(rank, theme) : rampColor(rank, m_play->ranks(), theme);
}

QString CollectiveFigure::title() const
{
    return m_play ? toQt(labelOf(m_play->kind)) : QStringLiteral("Collective");
}

QString CollectiveFigure::subtitle() const
{
    return toQt(m_play->subject);
}

QString CollectiveFigure::titleOf(int frame) const
{
    return frame == 0 ? QStringLiteral("At the start")
                      : QStringLiteral("After round %1 of %2").arg(frame).arg(frameCount() - 1);
}

QString CollectiveFigure::sentenceOf(int frame) const
{
    return toQt(m_play->rounds[frame].sentence);
}

Fill CollectiveFigure::fillOfFrame(int /*frame*/, const Theme& theme) const
{
    return {theme.muted};
}

std::vector<LegendEntry> CollectiveFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries;
    for (const LinkReach reach : allOf<LinkReach>()) {
        if (m_play->bytesOver(reach, frameCount() - 1) > 0)
            entries.push_back(
                {toQt(m_play->links[reach]), penOf(reach, theme).color(),
                 reach == LinkReach::Inside ? LegendEntry::Symbol::Line : LegendEntry::Symbol::DashedLine});
    }
    const bool spends = hasItem(m_play->rounds[1].moves, true, &PieceMove::spends);
    for (const auto& [note, applies] : {std::pair("A colour is one GPU's data.", true),
                                        {"Σ is a finished sum.", sums()},
                                        {"Pale pieces have been passed on.", spends}}) {
        if (applies)
            entries.push_back({QString::fromUtf8(note), theme.muted, LegendEntry::Symbol::None});
    }
    return entries;
}

double CollectiveFigure::exportHeightAt(double width) const
{
    const double ranks = m_play ? m_play->ranks() : 4;
    return (width < 500 ? 290 : 210) + (m_play && isRing() ? 0 : arcRoom) + std::clamp(40 * ranks, 120.0, 300.0);
}

QString CollectiveFigure::describeTotals() const
{
    QStringList totals;
    for (const LinkReach reach : allOf<LinkReach>()) {
        if (m_play->bytesOver(reach, frameCount() - 1) > 0)
            totals << toQt(formatBytes(m_play->bytesOver(reach, frame()))) + ' ' +
                          toQt(m_play->links[reach]).section(',', 0, 0).toLower();
    }
    return QStringLiteral("A piece is %1. Sent so far in all: %2. %3")
        .arg(toQt(formatBytes(m_play->pieceBytes)), totals.join(QStringLiteral(", and ")), toQt(m_play->remark));
}

void CollectiveFigure::paintFrame(QPainter& painter, QRectF area, const Theme& theme)
{
    constexpr double tallestPiece = 64;
    const int ranks = m_play->ranks();
    const CollectiveRound& round = m_play->rounds[frame()];
    const QString totals = describeTotals();
    // With a line to spare, so that a longer number does not move the pieces.
    const double totalsHeight = wrappedHeight(
        toQt(m_play->remark) + QString(45, 'x').replace('x', QStringLiteral("x ")), theme.font(), area.width());
    Grid grid{area.adjusted(0, 2 * rankLine + (isRing() ? 2 : arcRoom), 0, -rankLine - 10 - totalsHeight), ranks};
    grid.area.setHeight(std::clamp(grid.area.height(), 3.0 * ranks, tallestPiece * ranks));
    paintDomains(painter, grid, theme);

    for (int rank = 0; rank < ranks; ++rank) {
        const QRectF column = grid.columnOf(rank);
        const bool isRoomy = column.width() > 90;
        for (int place = 0; place < ranks; ++place)
            paintPiece(painter, grid.cellOf(rank, place), round.held[rank][place], theme);
        const QRectF head(grid.cellOf(rank, 0).left(), column.top() - rankLine, grid.cellOf(rank, 0).width(), rankLine);
        painter.fillRect(head.adjusted(0, rankLine - 3, 0, 0).translated(0, -1), colorOfRank(rank, theme));
        painter.setPen(theme.text);
        painter.setFont(theme.font(11, true));
        paintText(painter, head.translated(0, -4), Qt::AlignHCenter,
                  (column.width() > 50 ? QStringLiteral("GPU %1") : QStringLiteral("%1")).arg(rank));
        painter.setFont(theme.font(isRoomy ? 11 : 9));
        const QString sent = toQt(formatBytes(m_play->bytesSentBy(rank, frame())));
        if (textWidth(sent, painter.font()) < column.width())
            paintText(painter, {column.left(), column.bottom() + 1, column.width(), rankLine}, Qt::AlignHCenter,
                      isRoomy ? QStringLiteral("sent ") + sent : sent);
    }
    for (const PieceMove& move : round.moves)
        paintMove(painter, grid, move, theme);
    painter.setPen(theme.text);
    painter.setFont(theme.font());
    painter.drawText(QRectF(area.left(), grid.area.bottom() + rankLine + 9, area.width(), totalsHeight),
                     Qt::TextWordWrap | Qt::TextDontClip, totals);
}

void CollectiveFigure::paintDomains(QPainter& painter, const Grid& grid, const Theme& theme) const
{
    const std::vector<int>& domains = m_play->domains;
    painter.setFont(theme.font(10));
    for (int domain = 0; domain <= domains.back(); ++domain) {
        const auto own = std::ranges::equal_range(domains, domain);
        const QRectF box = (grid.columnOf(static_cast<int>(own.begin() - domains.begin())) |
                            grid.columnOf(static_cast<int>(own.end() - domains.begin()) - 1))
                               .adjusted(3, -2 * rankLine - 2, -3, rankLine + 3);
        painter.setPen(QPen(theme.line, 1));
        painter.drawRoundedRect(box, 4, 4);
        painter.setPen(theme.muted);
        const QString name = QStringLiteral("%1 %2").arg(toQt(m_play->domainName)).arg(domain);
        paintText(painter, {box.left() + 4, box.top(), box.width(), rankLine - 2}, Qt::AlignLeft,
                  elided(name, painter.font(), box.width() - 6));
    }
}

void CollectiveFigure::paintPiece(QPainter& painter, QRectF cell, const Piece& piece, const Theme& theme)
{
    const int ranks = m_play->ranks();
    const bool isSum = sums() && std::cmp_equal(piece.from.count(), ranks);
    paintFill(painter, cell, fillOfUnheld(theme));
    QStringList owners;
    QColor behind = theme.panel;
    for (int rank = 0; rank < ranks; ++rank) {
        if (!piece.from[rank])
            continue;
        owners << QString::number(rank);
        behind = theme.faded(colorOfRank(rank, theme), piece.isSpent ? 0.25 : 1);
        // In a sum, each GPU's term has its own strip.
        const double width = cell.width() / ranks;
        painter.fillRect(sums() ? QRectF(cell.left() + rank * width, cell.top(), width, cell.height()) : cell, behind);
    }
    painter.setPen(QPen(isSum ? theme.text : theme.line, isSum ? 1.5 : 0.8));
    painter.drawRect(cell);
    if (owners.isEmpty())
        return;
    const bool trades = m_play->kind == CollectiveKind::AllToAll;
    addTip(cell,
           (trades ? QStringLiteral("For GPU %1, from GPU %2") : QStringLiteral("Piece %1, with the data of GPU %2"))
               .arg(piece.number)
               .arg(owners.join(QStringLiteral(" + "))));
    painter.setFont(theme.font(11, true));
    if (cell.height() < 13 || (sums() && !isSum))
        return;
    if (isSum)
        painter.fillRect(QRectF(cell.center() - QPointF(7, 6.5), QSizeF(14, 13)), behind = theme.panel);
    painter.setPen(contrastWith(behind));
    paintText(painter, cell, Qt::AlignHCenter,
              isSum
                  ? QStringLiteral("Σ")
                  : (trades && cell.width() > 44 ? QStringLiteral("for %1") : QStringLiteral("%1")).arg(piece.number));
}

void CollectiveFigure::paintMove(QPainter& painter, const Grid& grid, const PieceMove& move, const Theme& theme) const
{
    const QRectF from = grid.cellOf(move.from, move.place);
    const QRectF to = grid.cellOf(move.to, move.into) | grid.cellOf(move.to, move.into + move.pieces - 1);
    painter.setPen(QPen(theme.text, 2.2));
    painter.drawRect(to);
    painter.setPen(penOf(m_play->reachOf(move), theme));
    if (!isRing()) {
        // Over the top, and a little to one side, so that the two ways of a swap can be told apart.
        const double side = move.to > move.from ? 5 : -5;
        const QPointF start(from.center().x() + side, grid.area.top() - 2 * rankLine - 2);
        const QPointF tip(to.center().x() + side, start.y());
        const QPointF rise(0, -arcRoom * (0.35 + 0.9 * std::abs(move.to - move.from) / grid.ranks) + side / 2);
        QPainterPath arc(start);
        arc.cubicTo(start + rise, tip + rise, tip);
        painter.drawPath(arc);
        paintArrowHead(painter, arc.pointAtPercent(0.97), tip);
        return;
    }
    const double y = from.center().y();
    // The ring leaves at the right edge and comes in again at the left.
    const QList<QLineF> ways = move.to > move.from ? QList{QLineF(from.right() + 2, y, to.left() - 2, y)}
                                                   : QList{QLineF(from.right() + 2, y, grid.area.right(), y),
                                                           QLineF(grid.area.left(), y, to.left() - 2, y)};
    for (const QLineF& way : ways) {
        painter.drawLine(way.p1(), way.p2() - QPointF(4, 0));
        paintArrowHead(painter, way.p1(), way.p2());
    }
}

void CollectiveFigure::writeCsv(std::ostream& out) const
{
    CsvWriter csv(out);
    csv.header({"round", "from", "to", "piece", "bytes", "adds", "link"});
    for (int round = 0; round < frameCount(); ++round) {
        for (const PieceMove& move : m_play->rounds[round].moves) {
            csv.number(round)
                .number(move.from)
                .number(move.to)
                .number(move.place)
                .number(move.pieces * m_play->pieceBytes);
            csv.number(move.adds ? 1 : 0).text(m_play->links[m_play->reachOf(move)]).endRow();
        }
    }
}

std::unique_ptr<Figure> CollectiveFigure::copyForExport() const
{
    auto copy = std::make_unique<CollectiveFigure>(m_play);
    copy->setFrame(frame());
    return copy;
}

} // namespace shardscope
