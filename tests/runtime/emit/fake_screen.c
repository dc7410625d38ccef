/* Linked with --wrap=ioctl, it makes a plain file answer as a 40 x 20 RGB565 framebuffer. */
#include <linux/fb.h>

int __wrap_ioctl(int device, unsigned long request, void *answer)
{
    (void)device;
    if (request == FBIOGET_VSCREENINFO)
        *(struct fb_var_screeninfo *)answer = (struct fb_var_screeninfo){
            .xres = 40, .yres = 20, .yoffset = 2, .bits_per_pixel = 16,
            .red = {11, 5, 0}, .green = {5, 6, 0}, .blue = {0, 5, 0}};
    else
        *(struct fb_fix_screeninfo *)answer = (struct fb_fix_screeninfo){
            .line_length = 96, .visual = FB_VISUAL_TRUECOLOR};
    return 0;
}
