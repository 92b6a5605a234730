#include "widgets/theme/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QFontInfo>
#include <QPalette>

namespace shardscope {
namespace {

constexpr const char* typeScaleKey = "typeScale";
constexpr double headlinePoints = 15;

/// The resolved family, since SVG would otherwise name "Sans Serif", which no viewer knows.
QString familyFor(const QString& name)
{
    const std::initializer_list<std::tuple<const char*, const char*, QFont::StyleHint>> generic{
        {"serif", "serif", QFont::Serif},
        {"sans", "sans-serif", QFont::SansSerif},
        {"mono", "monospace", QFont::Monospace}};
    for (const auto& [key, alias, hint] : generic) {
        if (name.compare(QLatin1String(key), Qt::CaseInsensitive) != 0)
            continue;
        QFont font{QLatin1String(alias)};
        font.setStyleHint(hint);
        return QFontInfo(font).family();
    }
    return installedFamilies().contains(name, Qt::CaseInsensitive) ? QFontInfo(QFont(name)).family() : QString();
}

QPalette paletteOf(const Theme& theme)
{
    QPalette palette(theme.dark ? QColor(0x2f343d) : theme.panel, theme.window);
    palette.setColor(QPalette::Base, theme.panel);
    palette.setColor(QPalette::AlternateBase, theme.faded(theme.grid, 0.4));
    palette.setColor(QPalette::ToolTipBase, theme.panel);
    palette.setColor(QPalette::Highlight, theme.accent);
    palette.setColor(QPalette::Link, theme.accent);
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
        {"@gain", theme.gain},
    };
    for (const auto& [name, color] : colors)
        sheet.replace(QLatin1String(name), color.name());
    return sheet.replace(QLatin1String("@headlineSize"),
                         QStringLiteral("%1pt").arg(qRound(headlinePoints * typeScale())));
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
                             .caution = QColor(0xb9770e),
                             .gain = QColor(0x177a4c)};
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
                             .caution = QColor(0xe3b341),
                             .gain = QColor(0x5fd09a)};
    return theme;
}

const Theme& themeOf(const QPalette& palette)
{
    return palette.color(QPalette::Window).lightness() < 128 ? darkTheme() : lightTheme();
}

void applyTheme(const Theme& theme)
{
    QApplication::setPalette(paletteOf(theme));
    qApp->setStyleSheet(styleSheetOf(theme));
}

QStringList installedFamilies()
{
    QStringList families = QFontDatabase::families();
    for (QString& family : families)
        family = family.section(QStringLiteral(" ["), 0, 0);
    families.removeDuplicates();
    return families;
}

Theme exportTheme(const FigureStyle& style, FigureEdits edits)
{
    Theme theme = lightTheme();
    theme.isForExport = true;
    theme.style = style;
    theme.edits = std::move(edits);
    theme.family = familyFor(QString::fromStdString(style.font));
    if (style.palette == Palette::Grey) {
        for (QColor* color : {&theme.text, &theme.muted, &theme.line, &theme.grid})
            *color = QColor(qGray(color->rgb()), qGray(color->rgb()), qGray(color->rgb()));
        theme.accent = theme.danger = Qt::black;
        theme.caution = theme.muted;
    }
    return theme;
}

void setTypeScale(double scale)
{
    QFont font = QApplication::font();
    font.setPointSizeF(QFontInfo(font).pointSizeF() * scale / typeScale());
    static const QFont usual = QApplication::font();
    qApp->setProperty(typeScaleKey, scale);
    QApplication::setFont(scale == 1 ? usual : font);
    applyTheme(themeOf(QApplication::palette()));
}

double typeScale()
{
    const QVariant scale = qApp->property(typeScaleKey);
    return scale.isValid() ? scale.toDouble() : 1;
}

QColor mixed(const QColor& one, const QColor& other, double shareOfOther)
{
    const auto mix = [shareOfOther](int from, int to) { return qRound(from + shareOfOther * (to - from)); };
    return {mix(one.red(), other.red()), mix(one.green(), other.green()), mix(one.blue(), other.blue())};
}

QFont Theme::font(int pixels, bool bold) const
{
    static const QString usual = QFontInfo(QApplication::font()).family();
    QFont font(family.isEmpty() ? usual : family);
    font.setPixelSize(pixels);
    font.setBold(bold);
    font.setHintingPreference(isForExport ? QFont::PreferNoHinting : QFont::PreferVerticalHinting);
    return font;
}

} // namespace shardscope
