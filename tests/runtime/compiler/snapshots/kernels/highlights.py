import pixloom as px


@px.kernel
def highlights(src: px.Image[px.u8]) -> px.Image[px.u8]:
    return px.select(src[1] > 99, src, 0)
