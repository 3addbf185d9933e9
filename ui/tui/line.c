#include "ui/columns.h"
#include "ui/tui/screen.h"

enum style percent_style(double percent)
{
	return percent >= RED_PERCENT ? STYLE_HOT : percent > GREEN_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

void line__put_percent(struct line *line, double percent, int width)
{
	line__style(line, percent_style(percent));
	format_percent(percent, width, false, &line->text);
	line__style(line, STYLE_PLAIN);
}
