#include "widgets/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontInfo>
#include <QPalette>

namespace shardscope {
namespace {

template <class Enum>
QColor pick(Enum value, const std::array<QRgb, enumCount<Enum>>& colors)
{
    return {colors[static_cast<std::size_t>(value)]};
}

QColor mixed(const QColor& one, const QColor& other, double shareOfOther)
{
    const auto mix = [shareOfOther](int from, int to) { return qRound(from + shareOfOther * (to - from)); };
    return {mix(one.red(), other.red()), mix(one.green(), other.green()), mix(one.blue(), other.blue())};
}

QPalette paletteOf(const Theme& theme)
{
    QPalette palette(theme.dark ? QColor(0x2f343d) : theme.panel, theme.window);
    palette.setColor(QPalette::Base, theme.panel);
    palette.setColor(QPalette::AlternateBase, theme.faded(theme.grid, 0.4));
    palette.setColor(QPalette::ToolTipBase, theme.panel);
    palette.setColor(QPalette::Highlight, theme.accent);
    palette.setColor(QPalette::HighlightedText, theme.panel);
    palette.setColor(QPalette::PlaceholderText, theme.muted);
    for (const QPalette::ColorRole role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.faded(theme.text, 0.35));
    }
    return palette;
}

QString styleSheetOf(const Theme& theme)
{
    QFile file(QStringLiteral(":/style.qss"));
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    const std::initializer_list<std::pair<const char*, QColor>> colors{
        {"@panel", theme.panel},     {"@text", theme.text},
        {"@muted", theme.muted},     {"@grid", theme.grid},
        {"@accent", theme.accent},   {"@dangerWash", theme.faded(theme.danger, 0.12)},
        {"@danger", theme.danger},   {"@cautionWash", theme.faded(theme.caution, 0.14)},
        {"@caution", theme.caution}, {"@line", theme.line},
    };
    for (const auto& [name, color] : colors)
        sheet.replace(QLatin1String(name), color.name());
    return sheet;
}

} // namespace

QColor Theme::faded(const QColor& color, double strength) const
{
    return mixed(panel, color, strength);
}

const Theme& lightTheme()
{
    static const Theme theme{.dark = false,
                             .window = QColor(0xf2f4f7),
                             .panel = QColor(0xffffff),
                             .text = QColor(0x1c2330),
                             .muted = QColor(0x5f6b7c),
                             .line = QColor(0x9aa4b2),
                             .grid = QColor(0xe3e7ed),
                             .accent = QColor(0x1f6fc4),
                             .danger = QColor(0xc62828),
                             .caution = QColor(0xb9770e)};
    return theme;
}

const Theme& darkTheme()
{
    static const Theme theme{.dark = true,
                             .window = QColor(0x16191e),
                             .panel = QColor(0x20242b),
                             .text = QColor(0xe4e8ee),
                             .muted = QColor(0x9aa5b5),
                             .line = QColor(0x667080),
                             .grid = QColor(0x343a45),
                             .accent = QColor(0x64aaf0),
                             .danger = QColor(0xff7b72),
                             .caution = QColor(0xe3b341)};
    return theme;
}

const Theme& themeOf(const QPalette& palette)
{
    return palette.color(QPalette::Window).lightness() < 128 ? darkTheme() : lightTheme();
}

void applyTheme(const Theme& theme)
{
    QApplication::setStyle(QStringLiteral("Fusion"));
    QApplication::setPalette(paletteOf(theme));
    qApp->setStyleSheet(styleSheetOf(theme));
}

QColor colorOf(Kind kind)
{
    return pick(kind, {0x1f77b4, 0xff7f0e, 0x8fbfe0, 0x2ca02c, 0xd62728, 0x9467bd, 0x8c564b, 0x17becf, 0xbcbd22,
                       0xe377c2, 0xb4bac3});
}

QColor colorOf(Style style)
{
    return pick(style, {0x7f7f7f, 0x1f77b4, 0xff7f0e, 0x2ca02c, 0xd62728, 0x9467bd, 0x8c564b, 0xe377c2});
}

/// Hybrids have the colour of the first of them.
QColor colorOf(StyleGroup style)
{
    return colorOf(static_cast<Style>(style));
}

QColor colorOf(MemoryUse use)
{
    return pick(use, {0x3b5b92, 0x6f9ad3, 0x2a9d8f, 0xe9b44c, 0xe76f51, 0x7fb24a, 0xa98bc9, 0xb4bac3});
}

QColor colorOf(PassKind pass)
{
    return pick(pass,
                {0x3f7fd0, 0x23917a, 0x23917a, 0xc9587f, 0x3188a5, 0x8e6bc8, 0xd99a2b, 0xd99a2b, 0xd99a2b, 0xd99a2b});
}

QColor categoryColor(int index)
{
    constexpr std::array<QRgb, 9> colors{0x3f7fd0, 0xe8892b, 0x23a07a, 0xd1495b, 0x8e6bc8,
                                         0x9c6b4e, 0xe58bc4, 0xb5b82e, 0x8a93a0};
    return {colors[index % colors.size()]};
}

QColor rampColor(int index, int count)
{
    // Lightness rises along it, so it reads in grey too; both ends stand out on white and on the dark theme.
    constexpr std::array<QRgb, 5> stops{0x5b3a9e, 0x3a6fb0, 0x22a098, 0x6cc24f, 0xe8c21f};
    const double place = static_cast<double>(index) / std::max(1, count - 1) * (stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    return mixed(stops[below], stops[below + 1], place - static_cast<double>(below));
}

QColor passColor(PassKind pass, int chunk, int chunks)
{
    constexpr double palest = 0.5;
    return lightTheme().faded(colorOf(pass), 1 - (1 - palest) * chunk / std::max(1, chunks - 1));
}

QFont figureFont(int pixels, bool bold)
{
    // The resolved family, since SVG would otherwise name "Sans Serif", which no viewer knows.
    static const QString family = QFontInfo(QApplication::font()).family();
    QFont font(family);
    font.setPixelSize(pixels);
    font.setBold(bold);
    font.setHintingPreference(QFont::PreferVerticalHinting);
    return font;
}

} // namespace shardscope
